"""The tree boosters that WHMBoost is compared with. Parameters are as in `WHMBoostClassifier`."""

from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.boosting.base import BaseResamplingBooster, Strategy, TwoClassesOnly
from skewbench.algorithms.boosting.learners import ExtraTreeLearner, TreeLearner
from skewbench.algorithms.sampling import sizes as plans


class _TreeBooster(BaseResamplingBooster):
    _plan: ClassVar[Any]
    _learners_in_turn: ClassVar[tuple[type[TreeLearner], ...]] = (TreeLearner,)

    def _strategy(self, X: Floats, labels: Ints, training: np.ndarray) -> Strategy:
        learners = [kind(X, self.max_depth) for kind in self._learners_in_turn]
        return Strategy(self._plan, [({}, lambda number, rng: learners[number % len(learners)])])


class _SynthesisingBooster(_TreeBooster):
    def __init__(
        self,
        n_estimators: int = 50,
        *,
        max_depth: int | None = 5,
        k_neighbors: int = 5,
        categorical_features: ArrayLike | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.k_neighbors = k_neighbors
        self.categorical_features = categorical_features
        self.random_state = random_state


class SMOTEBoostClassifier(_SynthesisingBooster):
    """Boosted trees; each round, SMOTE grows every class to the size of the largest."""

    _plan = staticmethod(plans.up_to_largest)


class RBBoostClassifier(TwoClassesOnly, _SynthesisingBooster):
    """Boosted trees; each round, the two classes get random sizes with the same total."""

    _plan = staticmethod(partial(plans.adjustable_random_balance, ratio=1.0))


class RUSBoostClassifier(_TreeBooster):
    """Boosted trees; each round, every class is under-sampled to the size of the smallest.

    Unlike imbalanced-learn's, it carries on after a round that is no better than chance.
    """

    _plan = staticmethod(plans.down_to_smallest)

    def __init__(
        self, n_estimators: int = 50, *, max_depth: int | None = 5, random_state: Any = None
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.random_state = random_state


class MEBoostClassifier(TwoClassesOnly, _TreeBooster):
    """Boosting with a decision tree and an extra tree in turn, up to the round of best AUC."""

    _plan = staticmethod(plans.unchanged)
    _learners_in_turn = (TreeLearner, ExtraTreeLearner)

    def __init__(
        self,
        n_estimators: int = 50,
        *,
        max_depth: int | None = 5,
        selection: str | None = "mauc",
        cv: Any = 5,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.selection = selection
        self.cv = cv
        self.random_state = random_state
