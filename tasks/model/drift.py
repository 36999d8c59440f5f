"""How far a column's values in new rows lie from those of training."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.tasks.records.dataset import Kind

_BINS, _CATEGORIES = 10, 20


class Drift(NamedTuple):
    psi: float  # the population stability index
    p: float  # the chance of so large an index, were the rows drawn as training's were


@dataclass
class Histogram:
    """Training's rows by decile or by common category; then all others; then blanks."""

    kind: str
    edges: Floats
    categories: list[str]
    counts: Ints

    @classmethod
    def of(cls, column: pd.Series, kind: str) -> Self:
        histogram = cls(kind, np.empty(0), [], np.empty(0, np.int64))
        if kind == Kind.CATEGORICAL:
            histogram.categories = column.value_counts().index[:_CATEGORIES].tolist()
        elif len(known := np.sort(histogram._numbers(column))):
            # With both sides of each, so that a value which many rows share has a bin of its own.
            edges = np.unique(np.quantile(known, np.arange(1, _BINS) / _BINS, method="lower"))
            sharing = known.searchsorted(edges, "right") - known.searchsorted(edges)
            is_common = sharing / len(known) > 1 / _BINS
            histogram.edges = np.union1d(edges, np.nextafter(edges[is_common], -np.inf))
        histogram.counts = histogram._count(column)
        return histogram

    def drift(self, column: pd.Series) -> Drift:
        counts = np.array([self.counts, self._count(column)])
        counts = counts[:, counts.any(axis=0)]
        # Half a row of the smaller table keeps the index finite, and at 0 for equal shares.
        sizes = counts.sum(axis=1)
        then, now = counts / sizes[:, None] + 0.5 / sizes.min()
        index = float((now - then) @ np.log(now / then))
        return Drift(index, float(chdtrc(max(len(then) - 1, 1), index / (1 / sizes).sum())))

    def _numbers(self, column: pd.Series) -> Floats:
        """Without the blanks."""
        if self.kind == Kind.DATE:  # later rows have later dates, which is no news
            column = column.dt.day_of_week
        elif self.kind == Kind.TEXT:
            column = column.str.len()
        numbers = column.to_numpy(float, na_value=np.nan)
        return numbers[~np.isnan(numbers)]

    def _count(self, column: pd.Series) -> Ints:
        if self.kind == Kind.CATEGORICAL:
            codes, cells = pd.factorize(column.dropna())
            places = pd.Index(self.categories).get_indexer(list(cells))[codes]
            size = len(self.categories) + 1
        else:
            places, size = self.edges.searchsorted(self._numbers(column)), len(self.edges) + 1
        return np.append(np.bincount(places % size, minlength=size), len(column) - len(places))
