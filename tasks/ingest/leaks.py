"""Columns that would give a score that new rows will not repeat."""

import re

import numpy as np
import pandas as pd

from skewbench.algorithms.arrays import Ints
from skewbench.tasks.errors import listing
from skewbench.tasks.records.dataset import Finding, Kind

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|key|index|idx|no|nr|number|uuid|row)\W*$|^id[\W_])|[a-z]I[dD]$"
)
_LEAST_ROWS = 20
_SAMPLE_ROWS = 20_000
# A copy of the label may have slips, but not more than this share of the rows outside the majority.
_SLIPS = 0.01


def find_leaks(frame: pd.DataFrame, kinds: dict[str, Kind], labels: Ints) -> list[Finding]:
    if len(frame) < _LEAST_ROWS:
        return []
    spread = slice(None, None, max(1, len(frame) // _SAMPLE_ROWS))
    findings, markers = [], {}
    for name, kind in kinds.items():
        column = frame[name]
        n_sampled = column.iloc[spread].nunique()
        if n_sampled > 0.9 * len(labels[spread]) and _is_identifier(column, kind):
            message = f"{name!r} is an identifier: it tells rows apart, not classes."
            findings.append(Finding(kind="identifier", message=message, columns=[name]))
        elif _gives_label_away(column, kind, n_sampled, labels, spread):
            message = f"{name!r} merely restates the label."
            findings.append(Finding(kind="leak", message=message, columns=[name]))
        elif n_sampled <= 2 and (marked := _marked_class(column, labels)) is not None:
            markers[name] = marked
    # One column that marks one class may be an honest trait, as feathers mark birds.
    if len(set(markers.values())) >= max(2, labels.max()):
        message = f"{listing(markers, most=len(markers))} restate the label, a column to a class."
        findings.append(Finding(kind="leak", message=message, columns=list(markers)))
    return findings


def _is_identifier(column: pd.Series, kind: Kind) -> bool:
    if kind is Kind.CATEGORICAL:
        return True
    if kind is not Kind.NUMERIC or (column.dropna() % 1 != 0).any():
        return False
    if _ID_NAME.search(str(column.name)):
        return True
    values = column.dropna()
    if not values.is_unique:
        return False
    counts_up = values.is_monotonic_increasing or values.is_monotonic_decreasing
    return counts_up or values.max() - values.min() < 1.5 * len(values)


def _gives_label_away(
    column: pd.Series, kind: Kind, n_values: int, labels: Ints, spread: slice
) -> bool:
    """Whether the column's value, or its being blank, settles the class."""
    n_classes = labels.max() + 1
    # A measurement with more values than there are classes may simply be a good one.
    most = len(labels[spread]) // 10 if kind in (Kind.CATEGORICAL, Kind.TEXT) else n_classes
    if n_values <= max(most, n_classes):
        codes = pd.factorize(column, use_na_sentinel=False)[0]
    elif column.iloc[spread].isna().sum() * 2 > np.bincount(labels[spread]).min():
        codes = column.isna().to_numpy(dtype=np.int64)
    else:
        return False
    table = np.bincount(codes * n_classes + labels, minlength=(codes.max() + 1) * n_classes)
    table = table.reshape(-1, n_classes)
    # A value seen once predicts its own row for free, so it earns no credit.
    repeated = table[table.sum(axis=1) > 1]
    outside_majority = len(labels) - table.sum(axis=0).max()
    explained = repeated.max(axis=1).sum() - repeated[:, table.sum(axis=0).argmax()].sum()
    slips = len(labels) - table.max(axis=1).sum()
    return bool(slips <= _SLIPS * outside_majority and explained > max(2, outside_majority / 2))


def _marked_class(column: pd.Series, labels: Ints) -> int | None:
    """The class whose rows, and no others, have one of this column's two values."""
    is_first = pd.factorize(column, use_na_sentinel=False)[0] == 0
    for side in (is_first, ~is_first):
        if side.any() and np.array_equal(side, labels == labels[side.argmax()]):
            return int(labels[side.argmax()])
    return None
