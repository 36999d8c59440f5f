"""A paper's published tables beside what the run obtained."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from skewbench.tasks.compare.results import metric_title
from skewbench.tasks.records.run import Run
from skewbench.tasks.records.scores import Evaluation
from skewbench.tasks.records.training import Status
from skewbench.tasks.report import figures
from skewbench.tasks.report.page import Part, Section
from skewbench.tasks.report.table import Table, number, words

AS_PUBLISHED = " (as published)"
ON_TEST = "whmboost-on-test"
_CRITERIA = {"whmboost-a": "mauc", "whmboost-m": "mmcc"}
_OPTIMISTIC = ", optimistic"
_SHOWN = {
    "whmboost": ["mauc", "mcc", "gmean"],
    "fsvm": ["gmean", "sensitivity", "specificity", "membership_seconds"],
}
_INTRODUCTION = {
    "whmboost": (
        "These tables keep the columns that the paper kept, though some reveal the class. "
        "Optimistic WHMBoost chooses its round and SVM share on the test rows, as the paper did; "
        "it is never ranked. The paper's MMCC is set against plain multi-class MCC, which is what "
        "its figures fit."
    ),
    "fsvm": (
        "As in the paper, G-mean here is the root of mean sensitivity times mean specificity, and "
        "the time is that spent on memberships, summed over all folds and the whole search."
    ),
}


def reproduction_section(run: Run) -> Section:
    section, paper = Section("Against the paper"), run.study.reproduces
    obtained = obtained_scores(run) if paper else pd.DataFrame()
    if paper is None or obtained.empty:
        return section
    table = pd.read_csv(Path(__file__).with_name("published.csv"), index_col=[0, 1, 2]).loc[paper]
    reproduced = _as_published(obtained)
    keys = [(dataset, method.removesuffix(_OPTIMISTIC)) for dataset, method in reproduced.index]
    published = table.reindex(keys).set_axis(reproduced.index).dropna(how="all")
    if published.empty:
        return section
    metrics = [metric for metric in _SHOWN[paper] if metric in reproduced]
    section.parts += [_INTRODUCTION[paper], _errors(published, reproduced, metrics[:3])]
    for metric in metrics:
        cells = _cell_by_cell(published[metric], reproduced[metric], metric)
        section.parts.append(Section(_title(metric), [cells], is_folded=metric != metrics[0]))
    section.parts += _revealing_columns(obtained) + _svm_share(run)
    return section


def obtained_scores(run: Run) -> pd.DataFrame:
    """Mean scores, indexed by data set and method, computed as the paper computed them.

    A mean of only some splits is not set beside a published one.
    """
    rows = {}
    for each in (each for each in run.evaluations if each.scores and not each.is_partial):
        dataset, method = each.training.dataset, each.training.method
        if method == ON_TEST:
            for name, criterion in _CRITERIA.items():
                rows[dataset, name + _OPTIMISTIC] = _chosen_on_test(each, criterion)
            continue
        row = rows[dataset, method] = {metric: each.mean(metric) for metric in each.scores}
        if run.study.reproduces == "fsvm":
            row["gmean"] = float(np.sqrt(row["sensitivity"] * row["specificity"]))
            row["membership_seconds"] = sum(
                trial.seconds.get("membership", 0) for trial in each.training.trials
            )
    return pd.DataFrame.from_dict(rows, orient="index")


def _on_test(evaluation: Evaluation, metric: str) -> np.ndarray:
    """Test scores as [split, SVM share, round]."""
    trials = evaluation.training.trials
    return np.array(
        [t.diagnostics[metric] for t in trials if t.status is Status.COMPLETED and t.diagnostics]
    )


def _chosen_on_test(evaluation: Evaluation, criterion: str) -> dict[str, float]:
    """The first best round of each split, and then the share with the best mean."""
    judged = _on_test(evaluation, criterion)
    if not judged.size:
        return {}
    rounds, share = judged.argmax(axis=2), judged.max(axis=2).mean(axis=0).argmax()
    splits = np.arange(len(judged))
    return {
        metric: float(_on_test(evaluation, metric)[splits, share, rounds[:, share]].mean())
        for metric in _SHOWN["whmboost"]
    }


def _as_published(obtained: pd.DataFrame) -> pd.DataFrame:
    renamed = obtained.rename(lambda name: name.removesuffix(AS_PUBLISHED), level=0)
    has_variant = renamed.index.duplicated(keep=False)
    return renamed[~has_variant | obtained.index.get_level_values(0).str.endswith(AS_PUBLISHED)]


def _title(metric: str) -> str:
    return "seconds on memberships" if metric == "membership_seconds" else metric_title(metric)


def _errors(published: pd.DataFrame, obtained: pd.DataFrame, metrics: list[str]) -> Table:
    gaps = (obtained.loc[published.index, metrics] - published[metrics]).groupby(
        level=1, sort=False
    )
    header = [f"{_title(metric)} {kind}" for metric in metrics for kind in ("error", "bias")]
    caption = (
        "Over the data sets: the mean absolute error, and the mean of obtained less published."
    )
    table = Table("reproduction-errors", caption, ["Method", *header])
    for method, own in gaps:
        pairs = [(number(own[m].abs().mean()), number(own[m].mean(), sign="+")) for m in metrics]
        table.rows.append([words(method), *(cell for pair in pairs for cell in pair)])
    return table


def _cell_by_cell(published: pd.Series, obtained: pd.Series, metric: str) -> Table:
    datasets, methods = (published.index.unique(level) for level in (0, 1))
    shape = "{:.2f}" if metric == "membership_seconds" else "{:.3f}"

    def cell(key: tuple[str, str]) -> str:
        values = published.get(key, np.nan), obtained.get(key, np.nan)
        return " / ".join("n/a" if np.isnan(value) else shape.format(value) for value in values)

    rows = [[words(name), *(words(cell((name, m))) for m in methods)] for name in datasets]
    caption = f"Published / obtained {_title(metric)}."
    return Table(f"reproduction-{metric}", caption, ["Data set", *methods], rows)


def _revealing_columns(obtained: pd.DataFrame) -> list[Part]:
    metrics = _SHOWN["whmboost"]
    header = [
        f"{metric_title(metric)} {kind}" for metric in metrics for kind in ("with", "without")
    ]
    caption = "Scores with the columns that reveal the class, and without them, as in the ranking."
    table = Table("revealing-columns", caption, ["Data set", "Method", *header])
    for (dataset, method), kept in obtained.iterrows():
        clean = dataset.removesuffix(AS_PUBLISHED), method
        if clean[0] != dataset and clean in obtained.index:
            cells = [number(row[m]) for m in metrics for row in (kept, obtained.loc[clean])]
            table.rows.append([words(clean[0]), words(method), *cells])
    return [Section("What the revealing columns change", [table], True)] if table.rows else []


def _svm_share(run: Run) -> list[Part]:
    ranked = {dataset.name for dataset in run.datasets if dataset.ranked}
    curves = {
        each.training.dataset: scores[:, :, -1].mean(axis=0)
        for each in run.evaluations
        if each.training.method == ON_TEST and each.training.dataset in ranked
        if (scores := _on_test(each, "mauc")).ndim == 3 and scores.shape[1] == 11
    }
    if not curves:
        return []
    shares = np.linspace(0, 1, 11)
    curves = {"mean of all": np.mean(list(curves.values()), axis=0)} | curves
    caption = "MAUC after the last round, with the SVM share fixed; nothing is selected."
    rows = [
        [words(name), *(number(v)._replace(is_best=v == curve.max()) for v in curve)]
        for name, curve in curves.items()
    ]
    table = Table("svm-share", caption, ["Data set", *(f"{share:.1f}" for share in shares)], rows)
    panel = {"Mean over the data sets": {"MAUC": curves["mean of all"]}}
    figure = partial(figures.curves, panel, shares, ["MAUC"], ("SVM share", "MAUC"))
    return [
        Section(
            "The effect of the SVM share", [figures.picture(figure, "svm-share", caption), table]
        )
    ]
