"""The weak learners. Each does once per fit the work that its rounds can share.

A learner is given the labels and weights of all rows of X, then of the round's synthetic rows;
a row left out of the round has weight 0. It returns its model and its labels for all rows of X.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from sklearn.tree import ExtraTreeClassifier

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.boosting.tree import SortedColumns, Tree, grow_tree
from skewbench.algorithms.svm.gram import Gram
from skewbench.algorithms.svm.machine import Machine
from skewbench.algorithms.svm.one_vs_one import class_scores, fit_path
from skewbench.algorithms.svm.training_kernel import TrainingKernel

_SVM_TOLERANCE = 1e-3
_SINGLE_PRECISION_C = 16


@dataclass
class RoundSVM:
    """`machine.support` numbers the rows of X and then those of `synthetic`."""

    machine: Machine
    synthetic: Floats


class Learner(Protocol):
    def fit(
        self, synthetic: Floats, labels: Ints, weights: Floats, rng: np.random.Generator
    ) -> tuple[Tree | RoundSVM, Ints]: ...


class TreeLearner:
    def __init__(self, X: Floats, max_depth: int | None) -> None:
        self._X, self._max_depth = X.astype(np.float32), max_depth

    @cached_property
    def _presorted(self) -> SortedColumns:
        return SortedColumns(self._X)

    def fit(
        self, synthetic: Floats, labels: Ints, weights: Floats, rng: np.random.Generator
    ) -> tuple[Tree, Ints]:
        tree = self._grow(np.vstack([self._X, synthetic], dtype=np.float32), labels, weights, rng)
        return tree, tree.predict(self._X)

    def _grow(self, X: np.ndarray, labels: Ints, weights: Floats, rng: np.random.Generator) -> Tree:
        return grow_tree(X, self._presorted, labels, weights, self._max_depth, rng)


class ExtraTreeLearner(TreeLearner):
    def _grow(self, X: np.ndarray, labels: Ints, weights: Floats, rng: np.random.Generator) -> Tree:
        tree = ExtraTreeClassifier(max_depth=self._max_depth, random_state=rng.integers(2**31))
        return Tree.from_sklearn(tree.fit(X, labels, sample_weight=weights, check_input=False))


class SVMLearner:
    """A Gaussian SVM. Gamma is fixed, so the kernel among the rows of X serves every round."""

    def __init__(
        self, X: Floats, n_classes: int, C: float, gamma: float, spare: int, memory_mb: float
    ) -> None:
        """`spare` is the most synthetic rows that a round is expected to have."""
        self._X, self._n_classes, self._Cs = X, n_classes, np.array([float(C)])
        self._gamma, self._spare, self._memory_mb = gamma, spare, memory_mb

    @cached_property
    def _shared(self) -> tuple[TrainingKernel, Gram]:
        precision = np.float32 if self._Cs[0] <= _SINGLE_PRECISION_C else np.float64
        kernel = TrainingKernel(self._X, "rbf", self._memory_mb, self._spare, precision)
        return kernel, kernel.gram(self._gamma)

    def fit(
        self, synthetic: Floats, labels: Ints, weights: Floats, rng: np.random.Generator
    ) -> tuple[RoundSVM, Ints]:
        if len(synthetic) > self._spare:  # a fold can be less balanced than the whole
            self._spare = 2 * len(synthetic)
            vars(self).pop("_shared", None)
        kernel, gram = self._shared
        gram = kernel.with_visitors(gram, synthetic)
        # Weights that sum to 1 would shrink C by the number of rows.
        weights = weights * (np.count_nonzero(weights) / weights.sum())
        path = fit_path(gram, labels, self._n_classes, self._Cs, weights, _SVM_TOLERANCE)
        machine, n_rows = Machine.from_path(path, labels), len(self._X)
        is_synthetic = machine.support >= n_rows
        vectors = synthetic[machine.support[is_synthetic] - n_rows]
        machine.support[is_synthetic] = n_rows + np.arange(len(vectors))
        predicted = class_scores(path.ballots[0, :, :, :n_rows]).argmax(axis=0)
        return RoundSVM(machine, vectors), predicted
