"""Anyone's table of scores, long or wide."""

import re
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from skewbench.tasks.errors import InputError, listing
from skewbench.tasks.ingest.formats import read_bytes, read_table
from skewbench.tasks.ingest.store import naming
from skewbench.tasks.ingest.typed_columns import notation_of
from skewbench.tasks.records.dataset import Kind, Notation
from skewbench.tasks.values.columns import convert
from skewbench.tasks.values.text import as_text

_ROLES = {
    "dataset": ("dataset", "data set", "data_set", "data", "dataset_name", "task"),
    "method": ("method", "classifier", "algorithm", "model", "estimator", "classifier_name"),
    "metric": ("metric", "measure"),
    "score": ("score", "value"),
    "split": ("split", "fold", "repeat", "seed", "run"),
}
_LOWER_IS_BETTER = re.compile(
    r"loss|error|brier|entropy|deviance|false|duration|latency"
    r"|(?<![a-z])(time|runtime|seconds|rank|r?mse|map?e|fpr|fnr|fdr|ece|nll|miss|cost)(?![a-z])",
    re.I,
)
_SUMMARY_WORDS = {"average", "avg", "mean", "median", "total", "grand", "sum", "overall"}
_SUMMARY_WORDS |= {"rank", "ranks", "ranking", "win", "wins", "tie", "ties", "loss", "losses"}
_SUMMARY_WORDS |= {"standard", "deviation", "std", "dev", "stdev", "sd"}


class ScoreFile(NamedTuple):
    scores: pd.DataFrame  # dataset, method, split, metric and score
    notes: list[str]  # on the rows that are not among them


def higher_is_better(metric: str) -> bool:
    return metric.lower().startswith("neg") or not _LOWER_IS_BETTER.search(metric)


def read_scores(path: Path) -> ScoreFile:
    """Without a method column, each column of numbers is a method.

    With one but no score column, each is a metric.
    """
    with naming(path):
        table = read_table(read_bytes(path), list(_ROLES))
        frame, notation = table.frame, notation_of(table, Notation())
        found = {
            role: [name for name in frame if name.lower() in names]
            for role, names in _ROLES.items()
        }
        if not found["dataset"] and not found["method"] and not found["split"]:
            found["dataset"] = [frame.columns[0]]
        keys = pd.DataFrame({"dataset": path.stem, "split": "0", "metric": "score"}, frame.index)
        for role in ("dataset", "method", "metric", "split"):
            if parts := [_names(frame[name]) for name in found[role]]:
                keys[role] = parts[0].str.cat(parts[1:], sep="/") if parts[1:] else parts[0]
        notes = [each.message for each in table.findings if each.is_notable]
        for role in (role for role in ("dataset", "split") if found[role]):
            summaries = [name for name in keys[role].unique() if _is_summary(name)]
            notes += [f"{name!r} is left out: it sums up the other rows." for name in summaries]
            keys = keys[~keys[role].isin(summaries)]
        frame = frame.loc[keys.index]
        used = [name for role in keys for name in found[role]]
        is_long = bool(found["method"] and found["score"])
        columns = found["score"][:1] if is_long else [name for name in frame if name not in used]
        if frame.empty or not columns:
            raise InputError("It has no scores.")
        varying = "metric" if found["method"] else "method"
        scores = pd.concat(
            keys.assign(score=convert(frame[name], Kind.NUMERIC, notation)).assign(
                **({} if is_long or found[varying] else {varying: name})
            )
            for name in columns
        )
        _refuse_repeats(scores)
        return ScoreFile(scores.reset_index(drop=True), notes)


def _is_summary(name: str) -> bool:
    """Whether it is such as "Average", "avg. rank" or "W/T/L"."""
    words = re.findall(r"[^\W_]+", name.lower())
    return bool(words) and (_SUMMARY_WORDS.issuperset(words) or "".join(words) in ("wtl", "wdl"))


def _names(column: pd.Series) -> pd.Series:
    names = as_text(column).fillna("")
    if (names == "").any():
        raise InputError(f"Row {(names == '').idxmax()} has no {column.name}.")
    # Undoes the guard that our own CSV files put before a would-be formula.
    return names.str.replace(r"^'([=+\-@])", r"\1", regex=True)


def _refuse_repeats(scores: pd.DataFrame) -> None:
    repeats = scores[scores.duplicated(["dataset", "method", "split", "metric"])]
    if len(repeats):
        what = listing(repeats.iloc[0][["dataset", "method", "metric"]])
        raise InputError(
            f"Row {repeats.index[0]} is a second score for {what}. Add a split column to tell "
            "repeats apart."
        )
