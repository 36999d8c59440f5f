"""Rows that occur more than once: copies of one case, or separate cases that look alike."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import exprel

from skewbench.algorithms.arrays import Ints
from skewbench.tasks.records.dataset import Kind
from skewbench.tasks.values.numbers import plain_numbers

# So many identical rows in the most varied class make a common kind of case, not copies of one.
_COMMON = 10
# With so many different rows, it is no accident if all occur a multiple of two or more times.
_ENOUGH_FOR_A_FACTOR = 10


def row_hashes(features: pd.DataFrame, kinds: dict[str, Kind], labels: Ints) -> np.ndarray:
    """Sorted hashes of the rows, the same whether a number was declared a category or not."""
    columns = {"": pd.Series(labels, index=features.index)}
    for name, column in features.items():
        columns[f"_{name}"] = column
        if kinds[name] is Kind.CATEGORICAL:
            values = plain_numbers(column.cat.categories.to_series())
            if values is not None:
                columns[f"_{name}"] = pd.Series(
                    np.append(values, np.nan)[column.cat.codes], index=column.index
                )
    table = pd.DataFrame(columns, copy=False)
    return np.sort(pd.util.hash_pandas_object(table, index=False).to_numpy())


def find_copies(frame: pd.DataFrame, labels: Ints) -> Ints | None:
    """A number for each row, which copies share; or None if chance explains the repeats.

    Rows with the same features share it whatever their labels. Otherwise a model would be tested
    on the twins of rows that it had learned under the other label, and score below chance.
    """
    patterns = pd.factorize(pd.util.hash_pandas_object(frame, index=False))[0]
    classes = [_Repeats(patterns, np.flatnonzero(labels == label)) for label in np.unique(labels)]
    varied = max(classes, key=lambda each: len(each.firsts))
    is_common = np.zeros(len(patterns), dtype=bool)
    is_common[patterns[varied.firsts]] = varied.counts >= _COMMON * varied.factor
    is_common = is_common[patterns]
    if is_common[varied.rows].mean() > 0.5:
        return None
    if not any(each.factor > 1 or each.exceed_chance(frame, is_common) for each in classes):
        return None
    return np.where(is_common, len(patterns) + np.arange(len(patterns)), patterns)


class _Repeats:
    """How often each different row of one class occurs."""

    def __init__(self, patterns: Ints, rows: Ints) -> None:
        _, self._places, self.counts = np.unique(
            patterns[rows], return_index=True, return_counts=True
        )
        self.rows, self.firsts = rows, rows[self._places]
        is_enough = len(self.counts) >= _ENOUGH_FOR_A_FACTOR
        self.factor = int(np.gcd.reduce(self.counts)) if is_enough else 1

    def exceed_chance(self, frame: pd.DataFrame, is_common: np.ndarray) -> bool:
        """Whether far more rows repeat than would if the columns' values were paired at random."""
        counted = ~is_common[self.firsts]
        repeated, rates = (self.counts[counted] > 1).sum(), np.full(counted.sum(), len(self.rows))
        for _, column in frame.items() if repeated else ():
            codes = pd.factorize(column.iloc[self.rows], use_na_sentinel=False)[0]
            rates = rates * np.bincount(codes)[codes[self._places[counted]]] / len(codes)
            # Of Poisson counts that are 1 or more, this many are expected to be 2 or more.
            expected = (1 - 1 / exprel(rates)).sum()
            if repeated > 1.25 * expected + 3 * np.sqrt(expected):
                return True  # further columns could only make a repeat less likely
        return False


def joined(copies: Ints, groups: Ints) -> Ints:
    """Numbers that keep both the copies and the groups whole."""
    first_group = copies.max() + 1
    size = first_group + groups.max() + 1
    links = coo_array((np.ones(len(copies)), (copies, first_group + groups)), shape=(size, size))
    return connected_components(links, directed=False)[1][copies].astype(np.int64)
