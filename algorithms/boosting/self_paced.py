"""The self-paced ensemble of Liu, Cao, Gao, Bian, Chen, Chang and Liu (2020)."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.tree import DecisionTreeClassifier

from skewbench.algorithms import validation
from skewbench.algorithms.arrays import Floats, Ints


def harmonised_sample(
    hardness: Floats, size: int, pace: float, n_bins: int, rng: np.random.Generator
) -> Ints:
    """`size` rows, with each bin of hardness drawn from in proportion to 1 / (its mean + pace)."""
    bins = ((hardness - hardness.min()) / (np.ptp(hardness) or 1) * n_bins).astype(int)
    bins = np.minimum(bins, n_bins - 1)
    counts = np.bincount(bins)[bins]
    chances = 1 / (np.bincount(bins, hardness)[bins] / counts + pace + 1e-12) / counts
    return rng.choice(len(hardness), size, replace=False, p=chances / chances.sum())


class SelfPacedEnsembleClassifier(ClassifierMixin, BaseEstimator):
    """Trees on balanced samples, which move from the easy rows of each class to the hard ones.

    A row's hardness is 1 less the probability that the ensemble so far gives its class.

    Parameters
    ----------
    n_estimators : int
    n_bins : int
        Bins of hardness.
    max_depth : int or None
    random_state : int, RandomState or None
    """

    def __init__(
        self,
        n_estimators: int = 50,
        *,
        n_bins: int = 10,
        max_depth: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.n_bins = n_bins
        self.max_depth = max_depth
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        validation.check_count(self.n_estimators, "n_estimators")
        validation.check_count(self.n_bins, "n_bins")
        data = validation.training_set(self, X, y, None)
        validation.check_magnitude(data.X, validation.LARGEST_SINGLE)
        self.classes_, self.estimators_ = data.classes, []
        rng, rows = validation.generator(self.random_state), data.X.astype(np.float32)
        members = [np.flatnonzero(data.labels == label) for label in range(len(data.classes))]
        size, support = min(map(len, members)), np.zeros(len(rows))
        for number in range(self.n_estimators):
            hardness = 1 - support / max(number, 1)
            pace = np.tan(np.pi / 2 * number / self.n_estimators)
            drawn = np.concatenate(
                [
                    own[harmonised_sample(hardness[own], size, pace, self.n_bins, rng)]
                    for own in members
                ]
            )
            tree = DecisionTreeClassifier(
                max_depth=self.max_depth, random_state=rng.integers(2**31).item()
            )
            self.estimators_.append(tree.fit(rows[drawn], data.labels[drawn]))
            support += tree.predict_proba(rows, check_input=False)[
                np.arange(len(rows)), data.labels
            ]
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        rows = validation.new_rows(self, X).astype(np.float32)
        each = (tree.predict_proba(rows, check_input=False) for tree in self.estimators_)
        return sum(each, np.zeros(1)) / len(self.estimators_)

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self.predict_with_proba(X)[0]

    def predict_with_proba(self, X: ArrayLike) -> tuple[np.ndarray, Floats]:
        """What `predict` and `predict_proba` give, in the time of one."""
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)], probabilities
