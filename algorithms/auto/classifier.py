"""The estimator behind the method `auto`."""

import warnings
from copy import deepcopy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning

from skewbench.algorithms import validation
from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.auto import members
from skewbench.algorithms.auto.pool import EXTRA_ROWS, Pool, rarity_power
from skewbench.algorithms.folds import inner_folds
from skewbench.algorithms.scoring import METRICS

# At a budget of 1: the most rows for each kind of work.
_HELD_OUT_ROWS, _SEARCH_ROWS, _SVM_ROWS, _FOREST_ROWS, _ROWS = 1500, 1500, 5000, 30_000, 200_000


class AutoImbalanceClassifier(ClassifierMixin, BaseEstimator):
    """Pools two tuned SVMs, extra trees, gradient boosting and logistic regression.

    The pool is fitted on held-out rows. Probabilities are calibrated to the classes' real shares,
    and `predict` weighs them to serve `metric`, so it need not pick the likeliest class.

    Parameters
    ----------
    metric : str
        Any of skewbench's metrics. Those that ignore decisions get the rule for G-mean.
    budget : float
        Scales the rows that each step may use; larger classes are sampled down to fit.
        It is not a time, so that a seed always gives the same model.
    cv : int, splitter or iterable of splits
    random_state : int, RandomState or None

    Attributes
    ----------
    member_weights_ : each member's weight in the pool.
    """

    def __init__(
        self, metric: str = "gmean", budget: float = 1.0, *, cv: Any = 5, random_state: Any = None
    ) -> None:
        self.metric = metric
        self.budget = budget
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        validation.check_choice(self.metric, "metric", METRICS)
        validation.check_positive(self.budget, "budget")
        data = validation.training_set(self, X, y, None)
        self.classes_, rng = data.classes, validation.generator(self.random_state)
        lots, labels = rng.permutation(len(data.labels)), data.labels
        folds = [fold for fold in inner_folds(self.cv, data, y) if np.ptp(labels[fold[0]])]

        def sample(rows: Ints, most: int) -> Ints:
            return rows[_rare_classes_first(labels[rows], lots[rows], round(most * self.budget))]

        def fitted(member: Any, most: int, rows: Ints) -> tuple[Any, Ints]:
            rows = sample(rows, most)
            present, own_labels = np.unique(labels[rows], return_inverse=True)
            # A member that has not quite converged is judged on held-out rows like any other.
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                return deepcopy(member).fit(data.X[rows], own_labels), present

        everything, seed = np.arange(len(labels)), int(rng.integers(2**31))
        few = sample(everything, _SEARCH_ROWS)
        small_folds = [(train[few], held[few]) for train, held in folds if train[few].any()]
        plans: dict[str, tuple[Any, int]] = {
            kernel: (
                members.BalancedSVM.tuned(kernel, data.X[few], labels[few], small_folds),
                _SVM_ROWS,
            )
            for kernel in ("rbf", "laplacian")
        }
        plans["extra trees"] = members.BalancedTrees(seed), _FOREST_ROWS
        plans["boosting"] = members.boosted_trees(min(len(labels), _ROWS), seed), _ROWS
        plans["logistic"] = members.linear_model(), _ROWS

        opinions, truth = np.empty((len(plans), 0, len(self.classes_))), labels[:0]
        for train, held in folds:
            if len(truth) < _HELD_OUT_ROWS * self.budget:
                trained = [fitted(*plan, everything[train]) for plan in plans.values()]
                rows = everything[held][np.argsort(lots[held])[:_FOREST_ROWS]]
                opinions = np.hstack([opinions, self._opinions(trained, data.X[rows])])
                truth = np.concatenate([truth, labels[rows]])
        self.pool_ = Pool.fit(opinions, truth)
        self.sizes_ = np.bincount(labels).astype(np.float64) + EXTRA_ROWS
        held_out = self.pool_.probabilities(opinions, self.sizes_)
        self.power_ = rarity_power(self.metric, held_out, self.sizes_)
        self.members_ = [fitted(*plan, everything) for plan in plans.values()]
        self.member_weights_ = dict(zip(plans, self.pool_.weights.tolist(), strict=True))
        return self

    def _opinions(self, trained: list[tuple[Any, Ints]], X: Floats) -> Floats:
        n_classes = len(self.classes_)
        return np.array(
            [validation.widen(m.predict_proba(X), own, n_classes) for m, own in trained]
        )

    def predict_proba(self, X: ArrayLike) -> Floats:
        rows = validation.new_rows(self, X)
        return self.pool_.probabilities(self._opinions(self.members_, rows), self.sizes_)

    def predict(self, X: ArrayLike) -> np.ndarray:
        winners = (self.predict_proba(X) / self.sizes_**self.power_).argmax(axis=1)
        return self.classes_[winners]


def _rare_classes_first(labels: Ints, lots: Ints, most: int) -> Ints:
    """About `most` rows, taken from each class in turn in the order of their lots."""
    by_class = np.lexsort((lots, labels))
    turns = np.arange(len(labels)) - np.searchsorted(labels[by_class], labels[by_class])
    return np.sort(by_class[np.argsort(turns, kind="stable")[: max(most, 10 * (labels.max() + 1))]])
