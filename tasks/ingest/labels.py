"""Which column is the label, and whether it can be classified."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from skewbench.algorithms.arrays import Ints
from skewbench.tasks.errors import InputError, NoTarget, listing, unknown
from skewbench.tasks.ingest.limits import LIMITS
from skewbench.tasks.ingest.raw_table import RawTable
from skewbench.tasks.records.dataset import Finding
from skewbench.tasks.values.numbers import are_numbers, parse_numbers
from skewbench.tasks.values.text import as_text, blanked, tidy

LABEL_NAMES = {"class", "label", "target", "outcome", "y", "classes", "class_label"}
# "None" and "NA" are labels like any other.
_NO_LABEL = ["", "?", "<null>"]
_FEW_CLASSES = 30
_MOST_SPELLINGS = 2000


def choose_target(table: RawTable, given: str | None) -> tuple[str, list[Finding]]:
    frame = table.frame
    if target := given or table.target:
        if target not in frame:
            raise unknown("target column", target, frame)
        return target, []
    named = [name for name in frame if name.lower() in LABEL_NAMES]
    # A numeric "y" beside an "x" is a coordinate.
    named = [name for name in named if name.lower() != "y" or _could_be_label(frame[name])]
    last = frame.columns[-1]
    if len(named) == 1:
        target, reason = named[0], "its name says so"
    elif table.label_is_last and _could_be_label(frame[last]):
        target, reason = last, "it comes last"
    else:
        candidates = [name for name in frame if _could_be_label(frame[name])]
        if candidates not in ([last], [frame.columns[0]]):
            hint = f"Likely columns: {listing(candidates[::-1])}."
            hint = hint if candidates else "No column has just a few values, as a class would."
            raise NoTarget(f"Say which column is the label, with --target. {hint}")
        target, reason = candidates[0], "no other column has so few values"
    message = f"{target!r} was taken as the label, as {reason}. Give --target for another."
    return target, [Finding(kind="target", message=message, columns=[target])]


def read_labels(
    column: pd.Series, literal: Collection[str] = (), keep_apart: bool = False
) -> tuple[pd.Series, list[Finding]]:
    """The labels as categories, without the rows that have none. `literal` are never blanks."""
    codes, cells = pd.factorize(column, use_na_sentinel=False)
    no_label = [mark for mark in _NO_LABEL if mark not in literal]
    written = blanked(as_text(pd.Series(cells)), no_label)
    findings: list[Finding] = []
    if len(cells) <= _MOST_SPELLINGS:
        written, findings = _unified(pd.Series(cells), written, np.bincount(codes), keep_apart)
    classes = written.astype("category").array.take(codes)
    labels = pd.Series(classes, column.index, name=column.name).dropna()
    _check_classes(labels, column)
    return labels, findings


def _unified(
    cells: pd.Series, written: pd.Series, counts: np.ndarray, keep_apart: bool
) -> tuple[pd.Series, list[Finding]]:
    """Each cell's class, which goes by its commonest spelling."""
    groups: dict[str, dict[str, list[int]]] = {}
    for at in written.dropna().index[np.argsort(-counts[written.notna()], kind="stable")]:
        spelling = _spelling(cells[at], written[at])
        groups.setdefault(_plainly(written[at]), {}).setdefault(spelling, []).append(at)
    classes, findings = written.copy(), []
    for spellings in (group for group in groups.values() if len(group) > 1):
        name = next(iter(spellings)).strip()
        for spelling, places in spellings.items():
            classes[places] = spelling if keep_apart else name
        if not keep_apart:
            message = f"The labels {listing(spellings)} were merged as {name!r}."
            message += " --keep on the label keeps them apart."
            findings.append(Finding(kind="similar_labels", message=message))
    return classes, findings


def _spelling(cell: object, label: str) -> str:
    """With its outer spaces, but no other mark that cannot be seen."""
    return tidy(f"|{cell}|")[1:-1] if isinstance(cell, str) else label


def _plainly(label: str) -> str:
    """Without case, a final period, or the .0 of a whole number."""
    return re.sub(r"^([-+]?\d+)\.0+$|(?<=[^.])\.$", r"\1", label.strip()).casefold()


def _check_classes(labels: pd.Series, column: pd.Series) -> None:
    counts = _counts(labels)
    if labels.empty:
        raise InputError(f"No row has a label in {column.name!r}.")
    if len(counts) == 1:
        raise InputError(f"The label {column.name!r} has a single class, {counts.index[0]!r}.")
    if _is_continuous(counts):
        raise InputError(
            f"The label {column.name!r} is continuous, with {len(counts):,} different numbers. "
            "Choose a column of classes with --target, or put the numbers into bands."
        )
    if len(counts) > LIMITS["classes"]:
        raise InputError(
            f"The label {column.name!r} has {len(counts):,} classes; "
            f"the limit is {LIMITS['classes']}."
        )


def find_class(labels: pd.Series, given: str) -> str:
    """The class that the user means, in any spelling that would be merged with it."""
    classes = labels.cat.categories
    alike = [label for label in classes if _plainly(label) == _plainly(given)]
    if given not in classes and len(alike) != 1:
        raise unknown("positive label", given, classes)
    return given if given in classes else alike[0]


def number_labels(column: pd.Series, classes: list[str]) -> tuple[Ints, list[str]]:
    """Each row's place among a model's classes, or -1; and the labels that are none of them."""
    codes, cells = pd.factorize(column, use_na_sentinel=False)
    no_label = [mark for mark in _NO_LABEL if mark not in classes]
    written = blanked(as_text(pd.Series(cells)), no_label)
    known = {_plainly(label): at for at, label in enumerate(classes)}
    rest = next((at for at, label in enumerate(classes) if label == _rest(classes[at - 1])), -1)

    def place(label: str) -> int:
        return classes.index(label) if label in classes else known.get(_plainly(label), rest)

    places = written.map(place, na_action="ignore").astype(float).fillna(-1).to_numpy(np.int64)
    return places[codes], written[places < 0].dropna().tolist()


def _rest(positive: str) -> str:
    return f"not {positive}"


def against_the_rest(labels: pd.Series, positive: str) -> pd.Series:
    if len(labels.cat.categories) == 2:
        return labels
    return (labels == positive).map({True: positive, False: _rest(positive)}).astype("category")


def class_counts(labels: pd.Series) -> dict[str, int]:
    """In the order in which classes are numbered: numbers by value, then text."""
    counts = _counts(labels).sort_index()
    values = parse_numbers(counts.index.to_series(), ".").sort_values(kind="stable")
    return {label: int(counts[label]) for label in values.index}


def _counts(labels: pd.Series) -> pd.Series:
    counts = labels.value_counts()
    return counts.set_axis(counts.index.astype("str"))


def _could_be_label(column: pd.Series) -> bool:
    if column.iloc[:2000].nunique() > 2 * _FEW_CLASSES:
        return False
    counts = column.value_counts()[lambda count: count > 0]
    counts = counts.groupby(blanked(as_text(counts.index.to_series()), _NO_LABEL).array).sum()
    return 2 <= len(counts) <= min(_FEW_CLASSES, len(column) / 2) and not _is_continuous(counts)


def _is_continuous(counts: pd.Series) -> bool:
    cells = counts.index.to_series().iloc[:2000]
    if are_numbers(cells).mean() < 0.9:
        return False
    mostly_unique = len(counts) > max(counts.sum() / 2, 5)
    fractional = len(counts) > 20 and bool(cells.str.contains(r"[.,]\d*[1-9]").any())
    return mostly_unique or fractional or len(counts) > LIMITS["classes"]
