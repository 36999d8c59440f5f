"""RHSBoost, of Gong and Kim (2017): boosting with random under-sampling and ROSE."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.boosting.base import BaseResamplingBooster, Strategy, TwoClassesOnly
from skewbench.algorithms.boosting.learners import TreeLearner
from skewbench.algorithms.boosting.tree import Tree
from skewbench.algorithms.sampling import sizes as plans
from skewbench.algorithms.sampling.resampler import column_mask


def rose(rows: Floats, size: int, is_measure: np.ndarray, rng: np.random.Generator) -> Floats:
    """Draws from a Gaussian kernel density estimate of `rows` (Menardi and Torelli, 2014).

    With n rows and d measures, a bandwidth is the deviation x (4 / ((d + 2) n))^(1 / (d + 4)).
    """
    n, d = len(rows), int(is_measure.sum())
    bandwidths = (4 / ((d + 2) * n)) ** (1 / (d + 4)) * rows.std(axis=0, ddof=int(n > 1))
    centres = rows[rng.integers(n, size=size)]
    return centres + bandwidths * is_measure * rng.standard_normal(centres.shape)


class _HybridSampleLearner(TreeLearner):
    """A tree on synthetic rows alone. The weights decide which rows they are drawn around."""

    def __init__(self, X: Floats, max_depth: int | None, is_measure: np.ndarray) -> None:
        super().__init__(X, max_depth)
        self._rows, self._is_measure = X, is_measure

    def fit(
        self, synthetic: Floats, labels: Ints, weights: Floats, rng: np.random.Generator
    ) -> tuple[Tree, Ints]:
        sizes, drawn = np.bincount(labels[weights > 0]), []
        half = int(sizes.sum()) // 2
        for label in range(2):
            chances = weights * (labels == label)
            kept = rng.choice(len(labels), sizes.min(), p=chances / chances.sum())
            drawn.append(rose(self._rows[kept], half, self._is_measure, rng))
        labels = np.concatenate([labels, np.repeat([0, 1], half)])
        weights = np.repeat([0, 1 / (2 * half)], [len(weights), 2 * half])
        return super().fit(np.concatenate(drawn), labels, weights, rng)


class RHSBoostClassifier(TwoClassesOnly, BaseResamplingBooster):
    """Boosted trees, each fitted on a hybrid sample and judged on the real rows.

    Each round draws as many rows of each class as the minority has, in proportion to their
    weights. ROSE smooths these into a balanced sample of the training set's size.
    Parameters are as in `WHMBoostClassifier`.
    """

    def __init__(
        self,
        n_estimators: int = 50,
        *,
        max_depth: int | None = 5,
        categorical_features: ArrayLike | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.categorical_features = categorical_features
        self.random_state = random_state

    def _strategy(self, X: Floats, labels: Ints, training: np.ndarray) -> Strategy:
        is_measure = ~column_mask(self.categorical_features, X.shape[1])
        tree = _HybridSampleLearner(X, self.max_depth, is_measure)
        return Strategy(plans.unchanged, [({}, lambda number, rng: tree)])
