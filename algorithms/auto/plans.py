"""Which members `auto` has, what each one sees, and how it is judged on held-out rows."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.auto.booster import Booster, Validation
from skewbench.algorithms.auto.members import BalancedSVM, BalancedTrees, NearestRows
from skewbench.algorithms.auto.newton_tree import Growth
from skewbench.algorithms.auto.rationing import Ration, RationedRows
from skewbench.algorithms.auto.views import NormalScores, Viewing, WithPairs
from skewbench.algorithms.folds import Fold
from skewbench.algorithms.validation import widen

_VIEW_ROWS = 5000
_SEARCH = Ration(1500)
_SVM = Ration(5000, 600_000)
_FOREST = Ration(40_000, 1_600_000)
_LINEAR = Ration(50_000, 3_000_000)
_BOOSTING = Ration(100_000, 30_000_000)


class Rehearsal(NamedTuple):
    """A fold: all rows as it encodes them, those to train on, and those to predict."""

    rows: RationedRows
    train: Ints
    held: Ints


@dataclass
class Plan:
    member: Any  # unfitted
    ration: Ration
    # Its weight, as against the others', until held-out rows show otherwise. Those rows flatter
    # the SVMs and boosters, which are tuned on them.
    trust: float = 1

    def rehearse(self, folds: list[Rehearsal], n_classes: int) -> Floats:
        """The held-out rows' probabilities, one fold after another."""
        parts = []
        for rows, train, held in folds:
            fitted, present = rows.fitted(self.member, self.ration, train)
            parts.append(widen(fitted.predict_proba(rows.X[held]), present, n_classes))
        return np.vstack(parts)


class BoostingPlan(Plan):
    def rehearse(self, folds: list[Rehearsal], n_classes: int) -> Floats:
        """The same fits settle its number of rounds."""
        view, validations = self.member.view, []
        for rows, train, held in folds:
            own = rows.sample(train, self.ration)
            parts = view(rows.X[own]), rows.labels[own], view(rows.X[held]), rows.labels[held]
            validations.append(Validation(*parts))
        return self.member.member.stop_early(validations, n_classes)


def plans(rows: RationedRows, folds: list[Fold], seed: int) -> dict[str, Plan]:
    typical = rows.X[rows.random_order < _VIEW_ROWS]
    normal, paired = NormalScores.fit(typical), WithPairs.fit(typical)
    few = rows.sample(rows.all, _SEARCH)
    their_folds = [_seen_as(normal, each.among(few)) for each in folds if each.train[few].any()]
    search = normal(rows.X[few]), rows.labels[few], their_folds
    greedy = Booster(Growth(6, 3.0, 0.5, cuts_at_random=False), 0.06, 600, seed)
    random = Booster(Growth(6, 3.0, 0.5, cuts_at_random=True), 0.1, 600, seed)
    linear = LogisticRegression(C=0.5, class_weight="balanced", max_iter=200)
    return {
        "rbf": Plan(Viewing(normal, BalancedSVM.tuned("rbf", *search)), _SVM),
        "laplacian": Plan(Viewing(normal, BalancedSVM.tuned("laplacian", *search)), _SVM),
        "extra trees": Plan(BalancedTrees(seed, _n_trees(len(rows.X))), _FOREST, trust=3),
        "neighbours": Plan(Viewing(normal, NearestRows()), _FOREST, trust=2),
        "boosting": BoostingPlan(Viewing(paired, greedy), _BOOSTING),
        "random boosting": BoostingPlan(Viewing(normal, random), _BOOSTING),
        "logistic": Plan(linear, _LINEAR, trust=0.5),
    }


def _n_trees(n_rows: int) -> int:
    """More trees steady rare rows' scores, but are wasted on tiny tables and slow on large."""
    return int(np.clip(min(n_rows / 2.5, 600_000 / n_rows), 60, 240))


def _seen_as(view: NormalScores, fold: Fold) -> Fold:
    own = fold.reencode
    return replace(fold, reencode=lambda: view(own())) if own else fold
