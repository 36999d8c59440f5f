"""Columns that give the label away."""

import numpy as np
import pandas as pd

from skewbench.algorithms.arrays import Ints
from skewbench.tasks.errors import listing
from skewbench.tasks.ingest.threads import by_column
from skewbench.tasks.records.dataset import Finding, Kind
from skewbench.tasks.values.groups import value_numbers

# A copy of the label may have slips, but not more than this share of the rows outside the majority.
_SLIPS = 0.01
# A flag implies a class if this share of its rows are of it; and flags cover this share of one.
_IMPLIES, _COVERS = 0.95, 0.9


def find_leaks(
    frame: pd.DataFrame, kinds: dict[str, Kind], labels: pd.Series, sampled: slice
) -> list[Finding]:
    """`sampled` is some of the rows, from all along the table."""
    codes = labels.cat.codes.to_numpy(np.int64)
    sizes = np.bincount(codes)
    judged = by_column(
        lambda name: _gives_label_away(frame[name], kinds[name], sampled, codes, sizes), kinds
    )
    leaks = [name for name, is_leak in judged if is_leak]
    findings = [
        Finding(kind="leak", message=f"{name!r} merely restates the label.", columns=[name])
        for name in leaks
    ]
    honest = [name for name in kinds if name not in leaks]
    found = by_column(lambda name: _as_flag(frame[name], sampled), honest)
    flags = {name: flag for name, flag in found if flag is not None}
    return findings + (_one_hot_label(flags, codes) or _kinds_of_a_class(flags, labels))


def _as_flag(column: pd.Series, sampled: slice) -> np.ndarray | None:
    """The rows that stand out, in a column of two values or of mostly blanks."""
    if (sample := column.iloc[sampled]).nunique() <= 2:
        values = value_numbers(column)
        return values != np.bincount(values).argmax()
    return column.notna().to_numpy() if sample.isna().mean() > 0.5 else None


def _one_hot_label(flags: dict[str, np.ndarray], labels: Ints) -> list[Finding]:
    marks = {n: c for n, flag in flags.items() if (c := _marked_class(flag, labels)) is not None}
    # One column that marks one class may be an honest trait, as feathers mark birds.
    if len(set(marks.values())) < max(2, int(labels.max())):
        return []
    message = f"{listing(marks, most=len(marks))} restate the label, a column to a class."
    return [Finding(kind="leak", message=message, columns=list(marks))]


def _kinds_of_a_class(flags: dict[str, np.ndarray], labels: pd.Series) -> list[Finding]:
    """Flags that each imply a rare class, and together cover nearly all of it."""
    codes, findings = labels.cat.codes.to_numpy(np.int64), []
    sizes = np.bincount(codes)
    counts = {name: np.bincount(codes[flag], minlength=len(sizes)) for name, flag in flags.items()}
    for label in np.flatnonzero(np.arange(len(sizes)) != sizes.argmax()):
        names = [name for name, own in counts.items() if own[label] > _IMPLIES * own.sum()]
        # Among many sparse columns, some fall within a class by chance. They prove nothing.
        share = sizes[label] / len(codes)
        telling = [name for name in names if share ** counts[name][label] * len(flags) < 0.05]
        if len(telling) < min(2, len(sizes) - 1):
            continue
        covered = np.any([flags[name] for name in telling], axis=0)[codes == label].mean()
        if covered >= _COVERS:
            message = (
                f"Rows marked in {listing(telling, most=len(telling))} are of the class "
                f"{labels.cat.categories[label]!r}, and {covered:.0%} of that class is so marked."
            )
            findings.append(Finding(kind="leak", message=message, columns=telling))
    return findings


def _gives_label_away(
    column: pd.Series, kind: Kind, sampled: slice, labels: Ints, sizes: Ints
) -> bool:
    """Whether the column's value, or its being blank, settles the class."""
    sample, outside_majority = column.iloc[sampled], len(labels) - sizes.max()
    # A measurement with more values than there are classes may simply be a good one.
    most = len(sample) // 10 if kind in (Kind.CATEGORICAL, Kind.TEXT) else 0
    is_by_value = sample.nunique() <= max(most, len(sizes))
    if not (is_by_value or sample.isna().mean() * 2 > sizes.min() / len(labels)):
        return False
    for rows in (sampled, slice(None)):  # further rows can only add slips
        cells = column.iloc[rows]
        codes = value_numbers(cells) if is_by_value else cells.isna().to_numpy(np.int64)
        counts = np.bincount(
            codes * len(sizes) + labels[rows], minlength=(codes.max() + 1) * len(sizes)
        )
        table = counts.reshape(-1, len(sizes))
        if len(codes) - table.max(axis=1).sum() > _SLIPS * outside_majority:
            return False
    # A value seen once predicts its own row for free, so it earns no credit.
    repeated = table[table.sum(axis=1) > 1]
    explained = repeated.max(axis=1).sum() - repeated[:, sizes.argmax()].sum()
    return bool(explained > max(2, outside_majority / 2))


def _marked_class(flag: np.ndarray, labels: Ints) -> int | None:
    """The class whose rows, and no others, are on one side of this flag."""
    for side in (flag, ~flag):
        if side.any() and np.array_equal(side, labels == labels[side.argmax()]):
            return int(labels[side.argmax()])
    return None
