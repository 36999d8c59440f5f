"""Fitted SVMs, and their decisions on new rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.compiled import compiled
from skewbench.algorithms.svm.gram import subtract_rows
from skewbench.algorithms.svm.kernels import (
    KINDS,
    as_columns,
    as_rows,
    centre_of,
    kernel_between,
    kernel_into,
    lift,
)
from skewbench.algorithms.svm.one_vs_one import Path, cast_votes, winners
from skewbench.algorithms.threads import map_rows

_BLOCK_BYTES = 1 << 18
_STRIDE = 64  # a multiple of the rows that vectorised loops and strips take at once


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
        decisions = np.empty((len(self.ends), block.shape[1]))
        ballots = np.zeros((2, self.n_classes, block.shape[1]))
        places, factors = self.support[self.terms], self.coefs.astype(block.dtype, copy=False)
        _decide(block, self.ends, places, factors, self.intercepts, decisions, ballots)
        return decisions, ballots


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
    ends = np.empty(n_classes * (n_classes - 1) // 2, np.int64)
    support, places, n_support = np.empty(len(labels), np.int64), np.empty(len(labels), np.int64), 0
    for row in range(len(labels)):
        support[n_support], places[row] = row, n_support
        n_support += is_support[row]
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
    return support[:n_support], ends, terms[:count], values[:count]


@compiled
def _decide(
    block: np.ndarray,
    ends: Ints,
    places: Ints,
    factors: np.ndarray,
    intercepts: Floats,
    decisions: Floats,
    ballots: Floats,
) -> None:
    """Fill in the last two, for as many of the block's columns as they have room for."""
    sums, pair, start = np.empty(decisions.shape[1], block.dtype), 0, 0
    for first in range(ballots.shape[1]):
        for second in range(first + 1, ballots.shape[1]):
            for row in range(len(sums)):
                sums[row] = 0
            subtract_rows(sums, block, places[start : ends[pair]], factors[start : ends[pair]])
            for row in range(len(sums)):
                decisions[pair, row] = intercepts[pair] - sums[row]
            cast_votes(ballots, first, second, decisions[pair])
            pair, start = pair + 1, ends[pair]


def machine_labels(
    machines: list[Machine], kind: int, gamma: float, vectors: np.ndarray, points: np.ndarray
) -> Ints:
    """[machine, point], for machines that share their support vectors. Both are lifted."""
    stacked = (
        np.array([each.ends for each in machines]),
        np.concatenate([each.support[each.terms] for each in machines]),
        np.concatenate([each.coefs for each in machines], dtype=vectors.dtype),
        np.array([each.intercepts for each in machines]),
    )
    sizes = machines[0].n_classes, _block_width(len(vectors), vectors)
    return map_rows(partial(_labels, *stacked, *sizes, kind, gamma, vectors), points, 1).T


@compiled
def _labels(
    ends: Ints,
    places: Ints,
    factors: np.ndarray,
    intercepts: Floats,
    n_classes: int,
    width: int,
    kind: int,
    gamma: float,
    vectors: np.ndarray,
    points: np.ndarray,
) -> Ints:
    """[point, machine], from the kernel of `width` points at a time."""
    labels, every = np.empty((len(points), len(ends)), np.int64), np.arange(len(vectors))
    left = as_rows(kind, gamma, vectors, every)
    block = np.empty((len(vectors), min(width, len(points))), vectors.dtype)
    for start in range(0, len(points), width):
        count, first = min(width, len(points) - start), 0
        some = np.arange(count)
        kernel_into(block, every, left, as_columns(points[start:], some), count)
        decisions = np.empty((ends.shape[1], count))
        for at in range(len(ends)):
            ballots = np.zeros((1, 2, n_classes, count))
            own_places, own_factors = places[first:], factors[first:]
            _decide(block, ends[at], own_places, own_factors, intercepts[at], decisions, ballots[0])
            found, first = winners(ballots, some), first + ends[at, -1]
            for row in range(count):
                labels[start + row, at] = found[0, row]
    return labels


def kernel_blocks(kernel: str, gamma: float, vectors: np.ndarray, X: Floats) -> Iterator[Floats]:
    """The kernel as [support vector, row of X], for a few rows at a time.

    With a precomputed kernel, `vectors` are the support vectors' columns in X.
    """
    width = 2 * _block_width(len(vectors), X)  # each block costs a call from Python
    parts = (X[start : start + width] for start in range(0, len(X), width))
    if kernel == "precomputed":
        return (np.ascontiguousarray(part[:, vectors].T) for part in parts)
    left = lift(vectors, centre := centre_of(vectors))
    return (kernel_between(KINDS[kernel], float(gamma), left, lift(part, centre)) for part in parts)


def _block_width(n_vectors: int, rows: np.ndarray) -> int:
    # Each block reads every vector again, which for wide rows costs more than leaving the cache.
    fewest = 1 if rows.shape[1] < 50 else 4
    fitting = _BLOCK_BYTES // max(1, n_vectors * rows.itemsize)
    return _STRIDE * max(fewest, min(512, fitting) // _STRIDE)
