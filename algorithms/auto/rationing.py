"""Sampling the training rows down to what a budget allows."""

import warnings
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from skewbench.algorithms.arrays import Floats, Ints

_FEW_ROWS = 2000  # width alone cuts no sample below this


class Ration(NamedTuple):
    """The most that a piece of work gets, at a budget of 1."""

    rows: int
    cells: float = np.inf


@dataclass
class RationedRows:
    X: Floats
    labels: Ints
    random_order: Ints  # a row with a lower one is taken sooner
    budget: float

    @property
    def all(self) -> Ints:
        return np.arange(len(self.labels))

    def sample(self, rows: Ints, ration: Ration) -> Ints:
        """As many of them as the budget allows, from each class in turn, so rare ones stay."""
        labels = self.labels[rows]
        by_class = np.lexsort((self.random_order[rows], labels))
        turns = np.arange(len(rows)) - np.searchsorted(labels[by_class], labels[by_class])
        most = min(ration.rows, max(ration.cells / self.X.shape[1], _FEW_ROWS))
        count = max(round(most * self.budget), 10 * (labels.max() + 1))
        return rows[np.sort(by_class[np.argsort(turns, kind="stable")[:count]])]

    def fitted(self, member: Any, ration: Ration, rows: Ints) -> tuple[Any, Ints]:
        """A copy of `member` fitted on a sample of `rows`, and the classes that it knows."""
        rows = self.sample(rows, ration)
        present, own_labels = np.unique(self.labels[rows], return_inverse=True)
        # A member that has not quite converged is judged on held-out rows like any other.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return deepcopy(member).fit(self.X[rows], own_labels), present
