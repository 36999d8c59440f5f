"""Learners for large tables: fitted on a sample of the round's rows, and judged on all rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.boosting.learners import RoundSVM, SVMLearner, TreeLearner
from skewbench.algorithms.boosting.svm_space import SVMSpace, svm_labels
from skewbench.algorithms.boosting.tree import Tree
from skewbench.algorithms.sampling.thinning import thin
from skewbench.algorithms.threads import map_rows

SVM_ROWS, TREE_ROWS, NEIGHBOURHOOD_ROWS = 3_000, 30_000, 5_000
_LEAST_EACH = 50
# A row is fitted as hard as the rows that it stands for, up to this many. More would overfit.
_MOST_STOOD_FOR = 8


class _RoundSample(NamedTuple):
    X: Floats  # the real rows first
    labels: Ints
    weights: Floats
    real_rows: Ints


def _sample(
    X: Floats, synthetic: Floats, labels: Ints, weights: Floats, size: int, rng: np.random.Generator
) -> _RoundSample:
    # Synthetic rows count as classes apart, so that they cannot crowd out the rare real ones.
    strata = 2 * labels
    strata[len(X) :] += 1
    rows, carried = thin(strata, weights, size, _LEAST_EACH, rng)
    real, made = np.split(rows, [rows.searchsorted(len(X))])
    drawn = np.concatenate([X[real], synthetic[made - len(X)]])
    return _RoundSample(drawn, labels[rows], carried, real)


def _all_labels(label: Callable[[Floats], Ints], X: Floats, n_threads: int) -> Ints:
    """In the narrowest type, since every round's are kept."""
    labels = map_rows(label, X, n_threads)
    return labels.astype(np.min_scalar_type(labels.max()))


@dataclass(eq=False)
class SampledTreeLearner:
    X: Floats
    max_depth: int | None
    n_threads: int

    def fit(
        self, synthetic: Floats, labels: Ints, weights: Floats, rng: np.random.Generator
    ) -> tuple[Tree, Ints]:
        few = _sample(self.X, synthetic, labels, weights, TREE_ROWS, rng)
        tree, _ = TreeLearner(few.X, self.max_depth).fit(few.X[:0], few.labels, few.weights, rng)
        return tree, _all_labels(
            lambda rows: tree.predict(rows.astype(np.float32)), self.X, self.n_threads
        )


@dataclass(eq=False)
class SampledSVMLearner:
    X: Floats
    space: SVMSpace
    n_classes: int
    C: float
    memory_mb: float
    n_threads: int

    def fit(
        self, synthetic: Floats, labels: Ints, weights: Floats, rng: np.random.Generator
    ) -> tuple[RoundSVM, Ints]:
        few = _sample(self.X, synthetic, labels, weights, SVM_ROWS, rng)
        C = self.C * min(np.count_nonzero(weights) / len(few.X), _MOST_STOOD_FOR)
        learner = SVMLearner(few.X, self.space, self.n_classes, C, self.memory_mb)
        model, _ = learner.fit(few.X[:0], few.labels, few.weights, rng)
        vectors = self.space.lift(few.X[model.rows])
        predicted = _all_labels(
            lambda rows: svm_labels([model.machine], vectors, self.space.lift(rows))[0],
            self.X,
            self.n_threads,
        )
        cut = model.rows.searchsorted(len(few.real_rows))
        real = few.real_rows[model.rows[:cut]]
        return RoundSVM(model.machine, real, vectors[cut:].copy()), predicted
