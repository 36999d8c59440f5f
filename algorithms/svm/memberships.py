"""Fuzzy memberships: how much each training row counts.

Equation numbers are those of Sato, Narisawa and Shinohara (2014). Throughout, `weights` are the
sample weights, with 0 for the rows that are held out.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.svm.gram import Gram, subtract_kernel_rows
from skewbench.algorithms.svm.kernels import PRECOMPUTED
from skewbench.algorithms.svm.one_vs_one import fit_path, is_long
from skewbench.algorithms.threads import interruptibly

FSVM_CIL = tuple(f"{d}-{g}" for d in ("cen", "sph", "hyp") for g in ("lin", "exp"))
MEMBERSHIPS = (None, "kernel-mean", *FSVM_CIL)
_DELTA = 1e-6
_FLOOR = 1e-6


def has_decay(membership: str | None) -> bool:
    return membership is not None and membership.endswith("-exp")


def linear_decay(distances: Floats) -> Floats:
    """g_lin."""
    return 1 - distances / (distances.max(axis=-1, keepdims=True) + _DELTA)


def exponential_decay(distances: Floats, rate: float) -> Floats:
    """g_exp = 2 / (1 + exp(rate * d)), as a sigmoid that cannot overflow."""
    return 2 * expit(-rate * distances)


def class_costs(labels: Ints, weights: Floats, balance: bool) -> Floats:
    """r for each row: the smallest class's size over its own class's, or without `balance` 1."""
    if not balance:
        return np.ones(len(labels))
    sizes = np.bincount(labels, weights)
    smallest = sizes[sizes > 0].min()
    return (smallest / np.maximum(sizes, smallest))[labels]


@dataclass
class MembershipInputs:
    """A training set as the membership functions see it."""

    X: Floats
    gram: Gram
    labels: Ints
    n_classes: int
    weights: Floats
    tol: float

    def memberships(
        self, name: str | None, balance: bool, Cs: Floats, decays: Sequence[float]
    ) -> Iterator[Floats]:
        """s = f(x) r (Eq. 5) for each decay rate; with a row for each C where f depends on C."""
        costs = class_costs(self.labels, self.weights, balance)
        for importance in self._importances(name, Cs, decays):
            yield np.maximum(importance, _FLOOR) * costs

    def _importances(
        self, name: str | None, Cs: Floats, decays: Sequence[float]
    ) -> Iterator[Floats]:
        if name is None:
            yield np.ones(len(self.labels))
        elif name == "kernel-mean":
            yield self.kernel_mean()
        else:
            if name.startswith("hyp"):
                distances = self.hyperplane_distance(Cs)
            else:
                distances = self.centre_distance() if "cen" in name else self.alignment_distance()
            distances = np.where(self.weights > 0, distances, 0.0)
            if has_decay(name):
                yield from (exponential_decay(distances, rate) for rate in decays)
            else:
                yield linear_decay(distances)

    def class_sizes(self) -> Floats:
        return np.bincount(self.labels, self.weights, self.n_classes).astype(float)

    def kernel_mean(self) -> Floats:
        """Eq. 7: a row's mean normalised kernel with its own class."""
        scale = np.ones(len(self.labels))
        if self.gram.kind == PRECOMPUTED:
            diagonal = np.diagonal(self.X)
            scale = np.where(diagonal > 0, diagonal, np.inf) ** -0.5
        return scale * self._own(self._class_sums(scale * self._shares()))

    def centre_distance(self) -> Floats:
        """d_cen: the distance to the class's mean, in feature space if only a kernel is given."""
        shares = self._shares()
        if self.gram.kind != PRECOMPUTED:
            centres = (shares * (self.labels == np.arange(self.n_classes)[:, None])) @ self.X
            return np.linalg.norm(self.X - centres[self.labels], axis=1)
        with_centre = self._own(self._class_sums(shares))
        centre_norms = np.bincount(self.labels, shares * with_centre)[self.labels]
        return np.sqrt(np.maximum(np.diagonal(self.X) - 2 * with_centre + centre_norms, 0))

    def alignment_distance(self) -> Floats:
        """d_sph: how far sum_j y_i y_j k(x_i, x_j) falls short of the best in the row's class."""
        sums = self._class_sums(self.weights)
        alignment = 2 * self._own(sums) - sums.sum(axis=0)
        best, training = np.full(self.n_classes, -np.inf), self.weights > 0
        np.maximum.at(best, self.labels[training], alignment[training])
        return best[self.labels] - alignment

    def hyperplane_distance(self, Cs: Floats) -> Floats:
        """d_hyp: the size of a plain SVM's decision, at the nearest boundary of the row's class."""
        path = fit_path(self.gram, self.labels, self.n_classes, Cs, self.weights, self.tol)
        classes = np.arange(self.n_classes)[:, None]
        is_rival = (classes != self.labels) & (self.class_sizes()[classes] > 0)
        nearest = np.abs(path.margins).min(axis=1, where=is_rival, initial=np.inf)
        return np.where(is_rival.any(axis=0), nearest, 0.0)

    def _shares(self) -> Floats:
        sizes = self.class_sizes()
        return self.weights / np.where(sizes > 0, sizes, 1)[self.labels]

    def _class_sums(self, factors: Floats) -> Floats:
        """[class, row]: the sum over the class's rows j of factors[j] * k(j, row)."""
        sums = np.zeros((self.n_classes, len(self.labels)))
        for label in range(self.n_classes):
            rows = np.flatnonzero((self.labels == label) & (self.weights > 0))
            add = partial(subtract_kernel_rows, sums[label], self.gram, rows, -factors[rows])
            interruptibly(add, self.gram.stop, is_long(1, len(self.labels)))
        return sums

    def _own(self, by_class: Floats) -> Floats:
        return by_class[self.labels, np.arange(len(self.labels))]
