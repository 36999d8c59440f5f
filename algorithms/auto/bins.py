"""Columns cut into bins, from which a boosted tree sums its histograms."""

from typing import NamedTuple

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints


class BinnedRows(NamedTuple):
    """The bins of all columns are numbered in one run.

    A row lists no bin that is its column's commonest, so a one-hot block costs as one column does.
    """

    upper_edges: Floats  # of each bin
    column_starts: Ints  # each column's first bin, and then the number of bins
    commonest: Ints  # each column's bin with the most rows
    by_column: np.ndarray  # [column, row]: the bin, counted from the column's first
    listed: np.ndarray  # one row's bins after another's
    row_starts: Ints  # in `listed`


def _upper_edges(column: Floats, weights: Floats, n_bins: int) -> Floats:
    """Halfway between neighbouring values, at the weighted quantiles if there are too many."""
    values = np.unique(column)
    cuts = np.arange(len(values) - 1)
    if len(values) > n_bins:
        shares = np.cumsum(np.bincount(np.searchsorted(values, column), weights)) / weights.sum()
        cuts = np.intersect1d(cuts, np.searchsorted(shares, np.arange(1, n_bins) / n_bins))
    return np.append((values[cuts] + values[cuts + 1]) / 2, np.inf)


def binned(X: Floats, weights: Floats, n_bins: int) -> BinnedRows:
    """`n_bins` is at most 256."""
    edges, by_column = [], np.empty(X.shape[::-1], np.uint8)
    for column, own in zip(np.ascontiguousarray(X.T), by_column, strict=True):
        edges.append(_upper_edges(column, weights, n_bins))
        own[:] = np.searchsorted(edges[-1], column)
    starts = np.cumsum([0, *map(len, edges)])
    commonest = np.array([np.bincount(column).argmax() for column in by_column], np.uint8)
    rows, columns = np.nonzero(commonest != by_column.T)
    listed = (starts[columns] + by_column[columns, rows]).astype(np.uint32)
    row_starts = np.searchsorted(rows, np.arange(len(X) + 1))
    return BinnedRows(
        np.concatenate(edges), starts, starts[:-1] + commonest, by_column, listed, row_starts
    )
