"""AdaCost, of Fan, Stolfo, Zhang and Chan (1999)."""

import math
from functools import partial
from typing import Any

import numpy as np

from skewbench.algorithms import validation
from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.boosting.base import BaseResamplingBooster, Strategy, TwoClassesOnly
from skewbench.algorithms.boosting.learners import Learner, TreeLearner
from skewbench.algorithms.boosting.loop import Booster, Round
from skewbench.algorithms.sampling import sizes as plans


class _CostBooster(Booster):
    def __init__(self, *arguments: Any, costs: Floats, votes_by_margin: bool) -> None:
        super().__init__(*arguments)
        self.costs, self.votes_by_margin = costs, votes_by_margin
        self.sample_weight = self.sample_weight * costs

    def _margins(self, predicted: Ints) -> Floats:
        """The paper's u = y h(x) beta."""
        return np.where(predicted == self.labels, 1 - self.costs, -1 - self.costs) / 2

    def _exponents(self, latest: Round) -> Floats:
        return -latest.vote * self._margins(latest.predicted)

    def _fit_round(self, learner: Learner, weights: Floats, rng: np.random.Generator) -> Round:
        fitted = super()._fit_round(learner, weights, rng)
        if not self.votes_by_margin:
            return fitted._replace(vote=fitted.vote / 2)  # SAMME's is twice AdaBoost's
        r = float(weights @ self._margins(fitted.predicted))
        return fitted._replace(vote=math.atanh(max(r, 0.0)))


class AdaCostClassifier(TwoClassesOnly, BaseResamplingBooster):
    """Boosted trees, in which a costly row's weight rises more, and falls less, than another's.

    Weights begin in proportion to the costs c. A row's margin u is (1 - c) / 2 if a round gets it
    right, and -(1 + c) / 2 if not. Each weight is multiplied by exp(-alpha u), where alpha is the
    round's vote. A round whose alpha is not positive gets no vote, and the weights begin anew.

    Parameters
    ----------
    n_estimators, max_depth, random_state : as in `WHMBoostClassifier`.
    cost_ratio : float or None
        The cost of a majority row, where a minority row's is 1. By default, the minority's size
        over the majority's.
    vote : "error" or "margin"
        AdaBoost's log((1 - e) / e) / 2 for the weighted error e; or the paper's
        log((1 + r) / (1 - r)) / 2 for the weighted mean r of u. As a wrong row's margin outweighs
        a right one's, r is negative for all but nearly perfect rounds.
    """

    def __init__(
        self,
        n_estimators: int = 50,
        *,
        max_depth: int | None = 5,
        cost_ratio: float | None = None,
        vote: str = "error",
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.cost_ratio = cost_ratio
        self.vote = vote
        self.random_state = random_state

    def _strategy(self, X: Floats, labels: Ints, training: np.ndarray) -> Strategy:
        sizes, tree = np.bincount(labels[training]), TreeLearner(X, self.max_depth)
        ratio = sizes.min() / sizes.max() if self.cost_ratio is None else self.cost_ratio
        validation.check_positive(ratio, "cost_ratio")
        validation.check_share(ratio, "cost_ratio")
        validation.check_choice(self.vote, "vote", ["error", "margin"])
        costs = np.where(labels == sizes.argmax(), ratio, 1.0)
        booster: Any = partial(_CostBooster, costs=costs, votes_by_margin=self.vote == "margin")
        return Strategy(plans.unchanged, [({}, lambda number, rng: tree)], booster=booster)
