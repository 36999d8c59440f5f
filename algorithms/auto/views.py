"""Other forms of the columns, which suit some members better. None is learned from labels."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import ndtri

from skewbench.algorithms.arrays import Floats, Ints

_KNOTS = 16
_MOST_PAIRS, _MOST_COLUMNS = 16, 500
_MANY_VALUES = 10


@dataclass
class NormalScores:
    """Each column bent toward a normal shape, so that no long tail rules a distance."""

    knots: dict[int, tuple[Floats, Floats]]  # by column: values, and their scores

    @classmethod
    def fit(cls, X: Floats) -> Self:
        knots = {}
        for at, column in enumerate(X.T):
            values, counts = np.unique(column, return_counts=True)
            if len(values) > 2:
                scores = ndtri((np.cumsum(counts) - counts / 2) / len(X))
                scores /= np.repeat(scores, counts).std()
                even = np.linspace(scores[0], scores[-1], _KNOTS)
                kept = np.unique(np.searchsorted(scores, even))
                knots[at] = values[kept], scores[kept]
        return cls(knots)

    def __call__(self, X: Floats) -> Floats:
        bent = X.copy()
        for at, (values, scores) in self.knots.items():
            bent[:, at] = np.interp(X[:, at], values, scores)
        return bent


@dataclass
class WithPairs:
    """Also the sums and differences of the most correlated columns, which trees cannot form."""

    pairs: Ints  # [first or second, pair]
    spreads: Floats  # the same

    @classmethod
    def fit(cls, X: Floats) -> Self:
        varied = np.flatnonzero([len(np.unique(column)) >= _MANY_VALUES for column in X.T])
        own = X[:, varied[:_MOST_COLUMNS]]
        standard = (own - own.mean(axis=0)) / own.std(axis=0)
        pairs = np.array(np.triu_indices(own.shape[1], 1))
        strengths = np.abs(standard.T @ standard)[*pairs]
        strongest = pairs[:, np.argsort(-strengths, kind="stable")[:_MOST_PAIRS]]
        return cls(varied[strongest], own.std(axis=0)[strongest])

    def __call__(self, X: Floats) -> Floats:
        first, second = (X[:, self.pairs] / self.spreads).transpose(1, 0, 2)
        return np.ascontiguousarray(np.hstack([X, first + second, first - second]))


@dataclass
class Viewing:
    """A member that sees the rows through a view."""

    view: Any
    member: Any

    def fit(self, X: Floats, labels: Ints) -> Self:
        self.member.fit(self.view(X), labels)
        return self

    def predict_proba(self, X: Floats) -> Floats:
        return self.member.predict_proba(self.view(X))
