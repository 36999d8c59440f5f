"""Rows that occur more than once: copies of one case, or separate cases that look alike."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import exprel

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.tasks.ingest.threads import by_column
from skewbench.tasks.records.dataset import Kind
from skewbench.tasks.values.groups import value_numbers
from skewbench.tasks.values.numbers import plain_numbers

# So many identical rows in the most varied class make a common kind of case, not copies of one.
_COMMON = 10
# With so many different rows, it is no accident if all occur a multiple of two or more times.
_ENOUGH_FOR_A_FACTOR = 10
_ODD = np.uint64(1_000_003)  # so that two hashes cannot change places unseen


def row_hashes(features: pd.DataFrame, kinds: dict[str, Kind]) -> np.ndarray:
    """They are the same whether a number was declared a category or not."""
    hashes = np.zeros(len(features), np.uint64)
    for _, each in by_column(lambda name: _hashed(features[name], kinds[name]), list(features)):
        _mix_into(hashes, each)
    return hashes


def _hashed(column: pd.Series, kind: Kind) -> np.ndarray:
    if kind is Kind.CATEGORICAL:
        values = plain_numbers(column.cat.categories.to_series())
        if values is not None:
            return pd.util.hash_array(np.append(values, np.nan))[column.cat.codes]
    return pd.util.hash_pandas_object(column, index=False).to_numpy()


def rehashed(hashes: np.ndarray, column: ArrayLike) -> np.ndarray:
    """With one more column."""
    _mix_into(hashes := hashes.copy(), pd.util.hash_array(np.asarray(column)))
    return hashes


def _mix_into(hashes: np.ndarray, more: np.ndarray) -> None:
    hashes *= _ODD
    hashes += more


def content_hashes(frame: pd.DataFrame) -> pd.Series:
    """Of each row's cells as they are stored."""
    return pd.util.hash_pandas_object(frame, index=False)


def occurrences(frame: pd.DataFrame) -> pd.MultiIndex:
    """Each row's content and how often that came before, so that a second copy is another row."""
    hashes = content_hashes(frame)
    return pd.MultiIndex.from_arrays([hashes, hashes.groupby(hashes.to_numpy()).cumcount()])


def find_copies(frame: pd.DataFrame, hashes: np.ndarray, labels: Ints) -> Ints | None:
    """A number for each row, which copies share; or None if chance explains the repeats.

    Rows with the same features share it whatever their labels. Otherwise a model would be tested
    on the twins of rows that it had learned under the other label, and score below chance.
    """
    patterns = pd.factorize(hashes)[0]
    present = np.flatnonzero(np.bincount(labels))
    classes = [_Repeats(patterns, np.flatnonzero(labels == label)) for label in present]
    varied = max(classes, key=lambda each: len(each.examples))
    is_common = np.zeros(patterns.max() + 1, dtype=bool)
    is_common[patterns[varied.examples]] = varied.counts >= _COMMON * varied.factor
    is_common = is_common[patterns]
    if is_common[varied.rows].mean() > 0.5:
        return None
    if not any(each.factor > 1 or each.exceed_chance(frame, is_common) for each in classes):
        return None
    return np.where(is_common, len(patterns) + np.arange(len(patterns)), patterns)


class _Repeats:
    """How often each different row of one class occurs."""

    def __init__(self, patterns: Ints, rows: Ints) -> None:
        counts, places = np.bincount(patterns[rows]), np.empty(patterns.max() + 1, np.int64)
        places[patterns[rows]] = rows
        self.rows, self.examples = rows, places[np.flatnonzero(counts)]
        self.counts = counts[counts > 0]
        is_enough = len(self.counts) >= _ENOUGH_FOR_A_FACTOR
        self.factor = int(np.gcd.reduce(self.counts)) if is_enough else 1

    def exceed_chance(self, frame: pd.DataFrame, is_common: np.ndarray) -> bool:
        """Whether far more rows repeat than would if the columns' values were paired at random."""
        counted = ~is_common[self.examples]
        repeated, rates = (self.counts[counted] > 1).sum(), np.full(counted.sum(), len(self.rows))

        def frequencies(name: str) -> Floats:
            codes = value_numbers(frame[name].iloc[self.examples])
            return (np.bincount(codes, self.counts) / len(self.rows))[codes[counted]]

        for _, shares in by_column(frequencies, list(frame) if repeated else []):
            rates = rates * shares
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
