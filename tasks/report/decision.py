"""The parts of a report for someone who must act on one table's model."""

from dataclasses import dataclass

import numpy as np

from skewbench.algorithms.scoring import NEEDING_MORE_CLASSES
from skewbench.tasks.decide import wording
from skewbench.tasks.records.advice import Advice, CalibrationBin, Check, TradeOffPoint
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.report.page import Page, Part, Section, Widget
from skewbench.tasks.report.table import Cell, Table, number, words
from skewbench.tasks.train.importance import MOST_COLUMNS

_MOST_SHOWN = 15


@dataclass
class TradeOffSlider(Widget):
    template = "trade_off.html.jinja"
    label: str
    rows: int
    positives: int
    points: list[TradeOffPoint]
    start: int  # the point nearest to what the saved model does


@dataclass
class CalibrationPlot(Widget):
    template = "calibration.html.jinja"
    bins: list[CalibrationBin]

    @property
    def top(self) -> float:
        """Of both axes: the next round number above all that is drawn."""
        highest = max(max(each.predicted, each.between[1]) for each in self.bins)
        return next(top for top in (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1) if top >= highest)


def advice_sections(advice: Advice, dataset: Dataset) -> list[Section]:
    checks = {"On the latest rows": advice.latest, "On the test file": advice.on_file}
    sections = [
        Section("Reviewing more, catching more", _trade_off(advice, dataset)),
        Section("Do its probabilities hold?", [CalibrationPlot(advice.calibration)]),
        Section("What it relies on", _importances(advice, dataset)),
        *(Section(title, check_parts(check)) for title, check in checks.items() if check),
    ]
    return [section for section in sections if section.parts]


def check_page(title: str, subtitle: str, check: Check) -> Page:
    """For `skewbench score`."""
    parts = check_parts(check, "score")
    return Page(
        title, subtitle, wording.check_in_words(check), [], [Section("Scores and drift", parts)]
    )


def check_parts(check: Check, name: str = "") -> list[Part]:
    """With a `name`, the tables are also written as files."""
    tables = (
        scores_table(check, name and f"{name}-metrics"),
        drift_table(check, name and f"{name}-drift"),
    )
    return [*check.remarks * (not name), *(table for table in tables if table.rows)]


def scores_table(check: Check, name: str = "") -> Table:
    caption = (
        "Each score beside what training's held-out rows lead us to expect. Of files of this size "
        "that are like training's, 98% fall within the interval."
    )
    table = Table(name, caption, ["Metric", "Score", "Expected", "Interval", ""])
    for metric, score in check.metrics.items():
        if metric in NEEDING_MORE_CLASSES and len(check.classes) == 2:
            continue
        ends = check.expected.get(metric)
        interval = words("{:.3f} to {:.3f}".format(*ends) if ends else "")
        figures = number(score), number(check.usual.get(metric)), interval
        table.rows.append(
            [
                words(wording.title(metric, check)),
                *figures,
                words("fallen" * (metric in check.fallen)),
            ]
        )
    return table


def drift_table(check: Check, name: str = "") -> Table:
    caption = (
        "How far each column lies from training, by the population stability index. It has "
        "drifted if that is over 0.1, and more than chance would give."
    )
    rows = [
        [words(column), number(psi), words("drifted" * (column in check.drifted))]
        for column, psi in check.drift.items()
    ]
    return Table(name, caption, ["Column", "Drift", ""], rows if name else rows[:_MOST_SHOWN])


def _trade_off(advice: Advice, dataset: Dataset) -> list[Part]:
    if not advice.trade_off:
        return []
    (catch,), points = advice.catches, advice.trade_off
    flagged = (catch.caught + catch.false_alarms) / dataset.rows
    gaps = [
        each.flagged - flagged if advice.threshold is None else each.threshold - advice.threshold
        for each in points
    ]
    start = int(np.abs(gaps).argmin())
    return [TradeOffSlider(catch.label, dataset.rows, catch.rows, points, start)]


def _importances(advice: Advice, dataset: Dataset) -> list[Part]:
    if not advice.importances:
        return []
    largest, area = max(*advice.importances.values(), 1e-9), "AUC" if dataset.positive else "MAUC"
    caption = (
        f"How much {area} falls on held-out rows when a column is scrambled. Columns that say the "
        "same thing cover for each other, and so each seems to matter less."
    )
    if len(dataset.features) > MOST_COLUMNS:
        caption += f" Only the {MOST_COLUMNS} that differ most between the classes were tried."
    rows = [
        [words(name), Cell(fall, f"{fall:.3f}", shade=max(fall, 0) / largest)]
        for name, fall in advice.importances.items()
    ]
    header = ["Column", f"Fall in {area}"]
    parts: list[Part] = [Table("", caption, header, rows[:_MOST_SHOWN])]
    if len(rows) > _MOST_SHOWN:
        parts.append(
            Section("The other columns", [Table("", "", header, rows[_MOST_SHOWN:])], True)
        )
    return parts
