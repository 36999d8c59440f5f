"""Columns that give the label away."""

import numpy as np
import pandas as pd

from skewbench.algorithms.arrays import Ints
from skewbench.tasks.errors import listing
from skewbench.tasks.records.dataset import Finding, Kind

# A copy of the label may have slips, but not more than this share of the rows outside the majority.
_SLIPS = 0.01
# A flag implies a class if this share of its rows are of it; and flags cover this share of one.
_IMPLIES, _COVERS = 0.95, 0.9


def find_leaks(
    frame: pd.DataFrame, kinds: dict[str, Kind], labels: pd.Series, sample: pd.DataFrame
) -> list[Finding]:
    """`sample` is some of the rows, from all along the table."""
    findings, flags, codes = [], {}, labels.cat.codes.to_numpy(np.int64)
    for name, kind in kinds.items():
        column, n_values = frame[name], sample[name].nunique()
        if _gives_label_away(column, kind, n_values, codes, sample[name]):
            message = f"{name!r} merely restates the label."
            findings.append(Finding(kind="leak", message=message, columns=[name]))
        elif n_values <= 2:
            values = _value_numbers(column)
            flags[name] = values != np.bincount(values).argmax()
        elif sample[name].isna().mean() > 0.5:
            flags[name] = column.notna().to_numpy()
    return findings + (_one_hot_label(flags, codes) or _kinds_of_a_class(flags, labels))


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
    column: pd.Series, kind: Kind, n_values: int, labels: Ints, sampled: pd.Series
) -> bool:
    """Whether the column's value, or its being blank, settles the class."""
    n_classes = labels.max() + 1
    # A measurement with more values than there are classes may simply be a good one.
    most = len(sampled) // 10 if kind in (Kind.CATEGORICAL, Kind.TEXT) else n_classes
    if n_values <= max(most, n_classes):
        codes = _value_numbers(column)
    elif sampled.isna().mean() * 2 > np.bincount(labels).min() / len(labels):
        codes = column.isna().to_numpy(dtype=np.int64)
    else:
        return False
    cells = np.bincount(codes * n_classes + labels, minlength=(codes.max() + 1) * n_classes)
    table = cells.reshape(-1, n_classes)
    # A value seen once predicts its own row for free, so it earns no credit.
    repeated = table[table.sum(axis=1) > 1]
    outside_majority = len(labels) - table.sum(axis=0).max()
    explained = repeated.max(axis=1).sum() - repeated[:, table.sum(axis=0).argmax()].sum()
    slips = len(labels) - table.max(axis=1).sum()
    return bool(slips <= _SLIPS * outside_majority and explained > max(2, outside_majority / 2))


def _marked_class(flag: np.ndarray, labels: Ints) -> int | None:
    """The class whose rows, and no others, are on one side of this flag."""
    for side in (flag, ~flag):
        if side.any() and np.array_equal(side, labels == labels[side.argmax()]):
            return int(labels[side.argmax()])
    return None


def _value_numbers(column: pd.Series) -> Ints:
    """From 0, with one for a blank."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.codes.to_numpy(np.int64) + 1
    return pd.factorize(column, use_na_sentinel=False)[0]
