"""The members other than boosters. Each answers as if all classes were equally common."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.neighbors import NearestNeighbors

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.folds import Fold, by_matrix
from skewbench.algorithms.svm.calibration import couple
from skewbench.algorithms.svm.machine import Machine, kernel_blocks
from skewbench.algorithms.svm.one_vs_one import fit_path
from skewbench.algorithms.svm.training_kernel import DEFAULT_MEMORY_MB, TrainingKernel

_CS = np.exp2(np.arange(-2, 11, 1.5))
_WIDTHS = {"rbf": np.exp2(np.arange(-6, 5, 1.5)), "laplacian": np.exp2(np.arange(-4, 4, 1.5))}
_SLOPES = (0.5, 1, 1.5, 2.2, 3.3, 5)
_SLOPE = 2.5  # the pool fits the final sharpness
_TOLERANCE = 1e-2
_NEIGHBOURS, _SHARPNESS = 3, 2.0
_NEAREST = 1e-2  # a squared distance; nearer than this counts as no nearer


def _balancing(labels: Ints, used: np.ndarray) -> Floats:
    sizes = np.bincount(labels[used], minlength=int(labels.max()) + 1)
    return used * (used.sum() / np.count_nonzero(sizes) / np.maximum(sizes, 1))[labels]


def _held_out_margins(
    kernel: str, gammas: Floats, X: Floats, labels: Ints, folds: list[Fold]
) -> Floats:
    """As [gamma, C, rival class, row]."""
    n_classes = int(labels.max()) + 1
    margins = np.zeros((len(gammas), len(_CS), n_classes, len(labels)))
    for matrix, its_folds in by_matrix(folds, X):
        kernels = TrainingKernel(matrix, kernel, DEFAULT_MEMORY_MB)
        for own, gamma in zip(margins, gammas, strict=True):
            gram = kernels.gram(gamma)
            for fold in its_folds:
                weights = _balancing(labels, fold.train)
                path = fit_path(gram, labels, n_classes, _CS, weights, _TOLERANCE)
                own[..., fold.held] = path.margins[..., fold.held]
    return margins


@dataclass
class BalancedSVM:
    kernel: str
    C: float
    gamma: float
    vectors: Any = None
    machine: Any = None

    @classmethod
    def tuned(cls, kernel: str, X: Floats, labels: Ints, folds: list[Fold]) -> Self:
        """By held-out logistic loss, which is far steadier than G-mean when a class is tiny."""
        gaps = X[:200] - X[::-1][:200]
        typical = 2 * X.var(axis=0).sum() if kernel == "rbf" else np.abs(gaps).sum(axis=1).mean()
        gammas, sizes = _WIDTHS[kernel] / (typical or 1), np.bincount(labels)
        if not folds or np.count_nonzero(sizes) < 2:
            return cls(kernel, 1.0, 1 / (typical or 1))
        signs = np.sign(labels - np.arange(len(sizes))[:, None])
        is_held = np.any([fold.held for fold in folds], axis=0)
        shares = np.abs(signs) / (sizes[labels] + 3) * is_held
        margins = _held_out_margins(kernel, gammas, X, labels, folds) * signs
        losses = np.min(
            [(np.logaddexp(0, -slope * margins) * shares).sum(axis=(2, 3)) for slope in _SLOPES],
            axis=0,
        )
        at_gamma, at_C = np.unravel_index(np.argmin(losses), np.shape(losses))
        return cls(kernel, float(_CS[at_C]), float(gammas[at_gamma]))

    def fit(self, X: Floats, labels: Ints) -> Self:
        gram = TrainingKernel(X, self.kernel, DEFAULT_MEMORY_MB).gram(self.gamma)
        weights = _balancing(labels, np.ones(len(labels), dtype=bool))
        path = fit_path(
            gram, labels, int(labels.max()) + 1, np.array([self.C]), weights, _TOLERANCE
        )
        self.machine = Machine.from_path(path, labels)
        self.vectors = X[self.machine.support]
        self.machine.support = np.arange(len(self.vectors))
        return self

    def predict_proba(self, X: Floats) -> Floats:
        sigmoids = np.tile([_SLOPE, 0], (len(self.machine.intercepts), 1))
        blocks = kernel_blocks(self.kernel, self.gamma, self.vectors, X)
        n_classes = self.machine.n_classes
        return np.vstack([couple(self.machine.decide(b)[0], sigmoids, n_classes) for b in blocks])


@dataclass
class BalancedTrees:
    seed: int
    n_trees: int
    forest: Any = None
    sizes: Any = None

    def fit(self, X: Floats, labels: Ints) -> Self:
        self.forest = ExtraTreesClassifier(
            self.n_trees,
            criterion="entropy",
            max_features=0.5 if X.shape[1] <= 64 else 32,
            random_state=self.seed,
        ).fit(X, labels)
        # Weights cannot balance a pure leaf, so its vote is weighted instead.
        self.sizes = np.bincount(labels)
        return self

    def predict_proba(self, X: Floats) -> Floats:
        weighted = self.forest.predict_proba(X) / self.sizes
        return weighted / weighted.sum(axis=1, keepdims=True)


@dataclass
class NearestRows:
    """The nearer a class's nearest rows, the likelier it is. This finds what recurs in a table."""

    by_class: Any = None

    def fit(self, X: Floats, labels: Ints) -> Self:
        self.by_class = [X[labels == label] for label in np.unique(labels)]
        return self

    def predict_proba(self, X: Floats) -> Floats:
        nearness = []
        for rows in self.by_class:
            search = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, len(rows)))
            distances, _ = search.fit(rows).kneighbors(X)
            nearness.append(-np.log(distances**2 + _NEAREST).mean(axis=1))
        return softmax(_SHARPNESS * np.transpose(nearness), axis=1)
