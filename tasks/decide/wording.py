"""Advice and checks in plain words. The terminal and the report print the same ones."""

import shlex
from pathlib import Path

import numpy as np

from skewbench.tasks.compare.results import Comparison, metric_title
from skewbench.tasks.errors import counted, listing
from skewbench.tasks.folders import file_name
from skewbench.tasks.records.advice import Advice, Catch, Check, Interval
from skewbench.tasks.records.dataset import Dataset

_MOST_CLASSES_NAMED = 3


def advice_in_words(advice: Advice, dataset: Dataset, comparison: Comparison) -> list[str]:
    """What matters most comes first."""
    beats_chance = comparison.chance is None or comparison.chance.is_beaten
    use = f"Use {advice.method}"
    lines = [f"{use}." if beats_chance else f"Do not rely on {advice.method}, the model saved."]
    if advice.latest and advice.latest.decayed:
        lines[0] = f"{use}, but expect less of it than random splits promise."
        lines.append(f"{_latest_rows(advice.latest, dataset)}, {_fall(advice.latest)}")
    if advice.goal:
        lines.append(_goal(advice))
    where = "Going by random splits, of" if advice.latest and advice.latest.decayed else "Of"
    lines += [f"{where} {_catch(each)}" for each in advice.catches[:_MOST_CLASSES_NAMED]]
    if advice.latest and advice.latest.metrics and not advice.latest.decayed:
        lines.append(f"{_latest_rows(advice.latest, dataset)}, it is not clearly worse.")
    if advice.suspect:
        lines.append(
            f"Check {advice.suspect!r} for a leak: it carries nearly all that the model knows. "
            "If it is filled in only once the outcome is known, give it to --drop."
        )
    if advice.on_file:
        lines.append(f"On the test file: {check_in_words(advice.on_file)}")
    return lines


def left_out_in_words(dataset: Dataset) -> str:
    unused = [name for name in dataset.columns if name not in dataset.features]
    return f"Left out: {listing(unused)}." if unused else "No column was left out."


def predict_command(dataset: Dataset, out: Path = Path()) -> str:
    folder = out / "models" / file_name(dataset.name)
    return f"skewbench predict {shlex.quote(str(folder))} NEW_ROWS.csv"


def check_in_words(check: Check) -> str:
    rows = counted(check.labelled_rows, "labelled row")
    if check.decayed:
        scores = f"The model has decayed. On {rows}, {_fall(check)}"
    elif check.expected:
        scores = f"The model still works. On {rows}, {_fall(check, 'mauc')}"
    else:
        scores = "" if check.labelled_rows else "With no labels, only drift can be told."
    drift = f"Drifted: {listing(check.drifted)}." if check.drifted else "No column has drifted."
    return " ".join(filter(None, [scores, drift * bool(check.drift), *check.remarks]))


def champion_in_words(dataset: str, check: Check) -> str:
    return f"The standing champion of {dataset}, on its new rows: {check_in_words(check)}"


def title(metric: str, check: Check) -> str:
    return metric_title(metric, len(check.classes) == 2)


def _latest_rows(check: Check, dataset: Dataset) -> str:
    return f"Trained on earlier rows and tested on the latest {check.rows:,} by {dataset.order!r}"


def _fall(check: Check, *metrics: str) -> str:
    said = [
        "its {} is {:.3f}, where {:.3f} to {:.3f} was expected".format(
            title(name, check), check.metrics[name], *check.expected[name]
        )
        for name in metrics or check.fallen
    ]
    if check.positive is None:
        return f"{'; '.join(said)}."
    at, counts = check.classes.index(check.positive), np.array(check.confusion)
    return (
        f"{'; '.join(said)}. It catches {counts[at, at]:,} of their {counts[at].sum():,} "
        f"of class {check.positive!r}, with {counted(counts[1 - at, at], 'false alarm')}."
    )


def _goal(advice: Advice) -> str:
    rule = (
        f" It flags a row from a probability of {advice.threshold:.3g}." if advice.threshold else ""
    )
    if advice.best_precision is None:
        return f"The goal is to {advice.goal}.{rule}"
    return (
        f"No model can meet the goal, to {advice.goal}: the highest precision that any reaches is "
        f"{advice.best_precision:.0%}. The saved one is set to be as precise as it can.{rule}"
    )


def _catch(catch: Catch) -> str:
    found = (
        f"the table's {counted(catch.rows, 'row')} of class {catch.label!r}, it catches "
        f"{_about(catch.caught, catch.rows, catch.caught_between)}."
    )
    if (alarms := round(catch.caught) + round(catch.false_alarms)) == 0:
        return f"{found} It raises no alarm."
    false = _about(catch.false_alarms, alarms, catch.false_alarms_between)
    return f"{found} Of its {counted(alarms, 'alarm')}, {false} are false."


def _about(count: float, total: int, between: Interval) -> str:
    likely = "likely {:,.0f} to {:,.0f}".format(*between)
    return f"about {round(count):,} ({round(count) / total:.0%}; {likely})"
