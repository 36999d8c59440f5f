"""The estimator behind the method `auto`."""

from dataclasses import replace
from itertools import compress
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin

from skewbench.algorithms import validation
from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.auto.plans import Plan, Rehearsal, plans
from skewbench.algorithms.auto.pool import EXTRA_ROWS, Pool, rarity_power
from skewbench.algorithms.auto.rationing import RationedRows
from skewbench.algorithms.capabilities import Capabilities
from skewbench.algorithms.folds import Fold, inner_folds
from skewbench.algorithms.scoring import METRICS, Metric

_ENOUGH_HELD_OUT, _MOST_HELD_OUT = 4000, 30_000  # rows, in all and of one fold
_LEAST_SHARE = 0.03  # of the pool's weight


class AutoImbalanceClassifier(ClassifierMixin, BaseEstimator):
    """Pools two SVMs, two boosters, extra trees, nearest neighbours and logistic regression.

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
    member_weights_ : the weight of each member that was kept.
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
        by_name, rehearsals = plans(rows, folds, int(rng.integers(2**31))), _rehearsals(rows, folds)
        by_member, truth = _out_of_fold(list(by_name.values()), rehearsals, len(self.classes_))
        # A member that adds next to nothing is neither fitted again nor asked to predict.
        trusts = np.array([plan.trust for plan in by_name.values()])
        weights = Pool.fit(by_member, truth, trusts).weights
        kept = weights >= _LEAST_SHARE * weights.sum()
        self.pool_ = Pool.fit(by_member[kept], truth, trusts[kept])
        self.sizes_ = np.bincount(data.labels).astype(np.float64) + EXTRA_ROWS
        held_out = self.pool_.probabilities(by_member[kept], self.sizes_)
        self.power_ = rarity_power(self.metric, held_out, self.sizes_)
        chosen = dict(compress(by_name.items(), kept))
        self.members_ = [
            rows.fitted(plan.member, plan.ration, rows.all) for plan in chosen.values()
        ]
        self.member_weights_ = dict(zip(chosen, self.pool_.weights.tolist(), strict=True))
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        rows, n_classes = validation.new_rows(self, X), len(self.classes_)
        by_member = [
            validation.widen(member.predict_proba(rows), present, n_classes)
            for member, present in self.members_
        ]
        return self.pool_.probabilities(np.array(by_member), self.sizes_)

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self.predict_with_proba(X)[0]

    def predict_with_proba(self, X: ArrayLike) -> tuple[np.ndarray, Floats]:
        """What `predict` and `predict_proba` give, in the time of one."""
        probabilities = self.predict_proba(X)
        winners = (probabilities / self.sizes_**self.power_).argmax(axis=1)
        return self.classes_[winners], probabilities


def _rehearsals(rows: RationedRows, folds: list[Fold]) -> list[Rehearsal]:
    """As many of the folds as give enough held-out rows."""
    found: list[Rehearsal] = []
    for fold in folds:
        if sum(len(each.held) for each in found) < _ENOUGH_HELD_OUT * rows.budget:
            held = rows.all[fold.held][np.argsort(rows.random_order[fold.held])[:_MOST_HELD_OUT]]
            own = replace(rows, X=fold.matrix(rows.X))
            found.append(Rehearsal(own, rows.all[fold.train], held))
    return found


def _out_of_fold(each: list[Plan], folds: list[Rehearsal], n_classes: int) -> tuple[Floats, Ints]:
    """[member, row, class], and the rows' labels."""
    if not folds:
        return np.empty((len(each), 0, n_classes)), np.empty(0, np.int64)
    truth = np.concatenate([fold.rows.labels[fold.held] for fold in folds])
    return np.array([plan.rehearse(folds, n_classes) for plan in each]), truth
