"""The estimator behind the method `auto`."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin

from skewbench.algorithms import validation
from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.auto import members
from skewbench.algorithms.auto.pool import EXTRA_ROWS, Pool, rarity_power
from skewbench.algorithms.auto.rationing import RationedRows
from skewbench.algorithms.capabilities import Capabilities
from skewbench.algorithms.folds import Fold, inner_folds
from skewbench.algorithms.scoring import METRICS, Metric

# At a budget of 1: the most rows for each kind of work.
_HELD_OUT_ROWS, _SEARCH_ROWS, _SVM_ROWS, _FOREST_ROWS, _ROWS = 1500, 1500, 5000, 30_000, 200_000
Plan = tuple[Any, int]  # an unfitted member, and the most rows that it gets


class AutoImbalanceClassifier(ClassifierMixin, BaseEstimator):
    """Pools two tuned SVMs, extra trees, gradient boosting and logistic regression.

    The pool is fitted on held-out rows. Probabilities are calibrated to the classes' real shares,
    and `predict` weighs them to serve `metric`, so it need not pick the likeliest class.

    Parameters
    ----------
    metric : str or Metric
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
        self,
        metric: str | Metric = "gmean",
        budget: float = 1.0,
        *,
        cv: Any = 5,
        random_state: Any = None,
    ) -> None:
        self.metric = metric
        self.budget = budget
        self.cv = cv
        self.random_state = random_state

    def capabilities(self) -> Capabilities:
        return Capabilities(
            tunes_itself=True, takes_folds=True, takes_reencoded_folds=True, takes_metric=True
        )

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        if not isinstance(self.metric, Metric):
            validation.check_choice(self.metric, "metric", METRICS)
        validation.check_positive(self.budget, "budget")
        data = validation.training_set(self, X, y, None)
        self.classes_, rng = data.classes, validation.generator(self.random_state)
        rows = RationedRows(data.X, data.labels, rng.permutation(len(data.labels)), self.budget)
        folds = [each for each in inner_folds(self.cv, data, y) if np.ptp(data.labels[each.train])]
        plans = _plans(rows, folds, int(rng.integers(2**31)))
        by_member, truth = self._out_of_fold(list(plans.values()), rows, folds)
        self.pool_ = Pool.fit(by_member, truth)
        self.sizes_ = np.bincount(data.labels).astype(np.float64) + EXTRA_ROWS
        held_out = self.pool_.probabilities(by_member, self.sizes_)
        self.power_ = rarity_power(self.metric, held_out, self.sizes_)
        self.members_ = [rows.fitted(*plan, rows.all) for plan in plans.values()]
        self.member_weights_ = dict(zip(plans, self.pool_.weights.tolist(), strict=True))
        return self

    def _out_of_fold(
        self, plans: list[Plan], rows: RationedRows, folds: list[Fold]
    ) -> tuple[Floats, Ints]:
        """[member, row, class] and the rows' labels, from as many folds as give enough rows."""
        by_member, truth = np.empty((len(plans), 0, len(self.classes_))), rows.labels[:0]
        for fold in folds:
            if len(truth) < _HELD_OUT_ROWS * self.budget:
                own = replace(rows, X=fold.matrix(rows.X))
                trained = [own.fitted(*plan, own.all[fold.train]) for plan in plans]
                tested = own.all[fold.held][np.argsort(own.random_order[fold.held])[:_FOREST_ROWS]]
                more = self._member_probabilities(trained, own.X[tested])
                by_member = np.hstack([by_member, more])
                truth = np.concatenate([truth, rows.labels[tested]])
        return by_member, truth

    def _member_probabilities(self, trained: list[tuple[Any, Ints]], X: Floats) -> Floats:
        n_classes = len(self.classes_)
        return np.array(
            [validation.widen(m.predict_proba(X), own, n_classes) for m, own in trained]
        )

    def predict_proba(self, X: ArrayLike) -> Floats:
        rows = validation.new_rows(self, X)
        return self.pool_.probabilities(
            self._member_probabilities(self.members_, rows), self.sizes_
        )

    def predict(self, X: ArrayLike) -> np.ndarray:
        winners = (self.predict_proba(X) / self.sizes_**self.power_).argmax(axis=1)
        return self.classes_[winners]


def _plans(rows: RationedRows, folds: list[Fold], seed: int) -> dict[str, Plan]:
    few = rows.sample(rows.all, _SEARCH_ROWS)
    search = rows.X[few], rows.labels[few], [f.among(few) for f in folds if f.train[few].any()]
    return {
        "rbf": (members.BalancedSVM.tuned("rbf", *search), _SVM_ROWS),
        "laplacian": (members.BalancedSVM.tuned("laplacian", *search), _SVM_ROWS),
        "extra trees": (members.BalancedTrees(seed), _FOREST_ROWS),
        "boosting": (members.boosted_trees(min(len(rows.labels), _ROWS), seed), _ROWS),
        "logistic": (members.linear_model(), _ROWS),
    }
