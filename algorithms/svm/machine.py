"""Fitted SVMs, and their decisions on new rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.compiled import compiled
from skewbench.algorithms.svm.gram import subtract_rows
from skewbench.algorithms.svm.kernels import KINDS, centre_of, kernel_into, lift
from skewbench.algorithms.svm.one_vs_one import Path, cast_votes, winners

_BLOCK_ENTRIES = 1 << 18
_STRIDE = 192  # a multiple of the rows that vectorised loops and strips take at once


@dataclass
class Machine:
    """One SVM over all pairs of classes. Several may share their support vectors."""

    support: Ints  # places among the support vectors
    ends: Ints  # where each pair's terms end, in the next two
    terms: Ints  # places in `support`
    coefs: Floats
    intercepts: Floats
    n_classes: int

    @classmethod
    def from_coefs(cls, coefs: Floats, intercepts: Floats, labels: Ints) -> Machine:
        """From betas as [rival class, row]; `support` numbers those rows."""
        return cls(*_by_pair(coefs, labels), intercepts, len(coefs))

    @classmethod
    def from_path(cls, path: Path, labels: Ints) -> Machine:
        return cls.from_coefs(path.coefs[-1], path.intercepts[-1], labels)

    def decide(self, block: np.ndarray) -> tuple[Floats, Floats]:
        """The pairs' decisions [pair, row] and their ballots, from a block of the kernel."""
        places = self.support[self.terms]
        return _decide(block, self.ends, places, self.coefs, self.intercepts, self.n_classes)


@compiled
def by_class(labels: Ints, is_wanted: np.ndarray, n_classes: int) -> tuple[Ints, Ints]:
    """The wanted rows in the order of their classes, and where each class starts and ends."""
    ends = np.zeros(n_classes + 2, np.int64)
    for row, label in enumerate(labels):
        ends[label + 2] += is_wanted[row]
    for label in range(n_classes):
        ends[label + 2] += ends[label + 1]
    members = np.empty(ends[-1], np.int64)
    for row, label in enumerate(labels):
        if is_wanted[row]:
            members[ends[label + 1]] = row
            ends[label + 1] += 1
    return members, ends[:-1]


@compiled
def _by_pair(coefs: Floats, labels: Ints) -> tuple[Ints, Ints, Ints, Floats]:
    n_classes, is_support, n_terms = len(coefs), np.zeros(len(labels), np.bool_), 0
    for rival in range(n_classes):
        for row in range(len(labels)):
            is_support[row] |= coefs[rival, row] != 0
            n_terms += coefs[rival, row] != 0
    members, class_ends = by_class(labels, is_support, n_classes)
    ends, places = np.empty(n_classes * (n_classes - 1) // 2, np.int64), np.cumsum(is_support) - 1
    terms, values = np.empty(n_terms + 1, np.int64), np.empty(n_terms + 1)
    pair = count = 0
    for first in range(n_classes):
        for second in range(first + 1, n_classes):
            for own, rival in ((first, second), (second, first)):
                for row in members[class_ends[own] : class_ends[own + 1]]:
                    terms[count], values[count] = places[row], coefs[rival, row]
                    count += values[count] != 0
            ends[pair] = count
            pair += 1
    return np.flatnonzero(is_support), ends, terms[:count], values[:count]


@compiled
def _decide(
    block: np.ndarray, ends: Ints, places: Ints, coefs: Floats, intercepts: Floats, n_classes: int
) -> tuple[Floats, Floats]:
    decisions = np.empty((len(ends), block.shape[1]))
    ballots, sums = np.zeros((2, n_classes, block.shape[1])), np.empty(block.shape[1], block.dtype)
    factors, pair, start = coefs.astype(block.dtype), 0, 0
    for first in range(n_classes):
        for second in range(first + 1, n_classes):
            sums[:] = 0
            subtract_rows(sums, block, places[start : ends[pair]], factors[start : ends[pair]])
            for row in range(len(sums)):
                decisions[pair, row] = intercepts[pair] - sums[row]
            cast_votes(ballots, first, second, decisions[pair])
            pair, start = pair + 1, ends[pair]
    return decisions, ballots


def labels_from(machines: list[Machine], blocks: Iterator[np.ndarray]) -> Ints:
    """[machine, row], from the kernel of the support vectors that the machines share."""
    labels = [np.empty((len(machines), 0), np.int64)]
    for block in blocks:
        ballots = np.array([machine.decide(block)[1] for machine in machines])
        labels.append(winners(ballots, np.arange(block.shape[1])))
    return np.concatenate(labels, axis=1)


def kernel_blocks(kernel: str, gamma: float, vectors: np.ndarray, X: Floats) -> Iterator[Floats]:
    """The kernel as [support vector, row of X], for a few rows at a time.

    With a precomputed kernel, `vectors` are the support vectors' columns in X.
    """
    if kernel == "precomputed":
        return (np.ascontiguousarray(part[:, vectors].T) for part in _parts(X, len(vectors)))
    centre = centre_of(vectors)
    return lifted_blocks(KINDS[kernel], gamma, lift(vectors, centre), lift(X, centre))


def lifted_blocks(
    kind: int, gamma: float, vectors: np.ndarray, points: np.ndarray
) -> Iterator[np.ndarray]:
    for part in _parts(points, len(vectors)):
        block = np.empty((len(vectors), len(part)), vectors.dtype)
        kernel_into(block, kind, gamma, vectors, part.T.copy())
        yield block


def _parts(X: np.ndarray, n_vectors: int) -> Iterator[np.ndarray]:
    # Each part reads every vector again, which for wide rows costs more than leaving the cache.
    fewest = 1 if X.shape[1] < 100 else 2
    step = _STRIDE * max(fewest, min(1024, _BLOCK_ENTRIES // max(1, n_vectors)) // _STRIDE)
    return (X[start : start + step] for start in range(0, len(X), step))
