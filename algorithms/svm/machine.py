"""Fitted SVMs, and their decisions on new rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.compiled import compiled
from skewbench.algorithms.svm.kernels import KINDS, kernel_into, lift
from skewbench.algorithms.svm.one_vs_one import Path, cast_votes

_BLOCK_ENTRIES = 1 << 18
_LEAST_BLOCK_ROWS = 32


@dataclass
class Machine:
    """One SVM over all pairs of classes. Several may share their support vectors."""

    support: Ints  # places among the support vectors
    labels: Ints
    coefs: Floats  # [support vector, rival class]
    intercepts: Floats

    @classmethod
    def from_path(cls, path: Path, labels: Ints) -> "Machine":
        """The path's last solution; `support` indexes the rows of its Gram matrix."""
        support = np.flatnonzero(path.coefs[-1].any(axis=0))
        return cls(support, labels[support], path.coefs[-1].T[support], path.intercepts[-1])

    def decide(self, block: Floats) -> tuple[Floats, Floats]:
        """The pairs' decisions [pair, row] and their ballots, from a block of the kernel."""
        decisions = np.repeat(self.intercepts[:, None], block.shape[1], axis=1)
        ballots = np.zeros((2, self.coefs.shape[1], block.shape[1]))
        _decide(block, self.support, self.labels, self.coefs, decisions, ballots)
        return decisions, ballots


@compiled
def _decide(
    block: Floats, support: Ints, labels: Ints, coefs: Floats, decisions: Floats, ballots: Floats
) -> None:
    n_classes = coefs.shape[1]
    for vector in range(len(support)):
        for rival in range(n_classes):
            coef, place = coefs[vector, rival], support[vector]
            if coef != 0:
                first, second = min(labels[vector], rival), max(labels[vector], rival)
                pair = first * (2 * n_classes - first - 3) // 2 + second - 1
                for row in range(block.shape[1]):
                    decisions[pair, row] += coef * block[place, row]
    pair = 0
    for first in range(n_classes):
        for second in range(first + 1, n_classes):
            cast_votes(ballots, first, second, decisions[pair])
            pair += 1


def kernel_blocks(kernel: str, gamma: float, vectors: np.ndarray, X: Floats) -> Iterator[Floats]:
    """The kernel as [support vector, row of X], for a few rows at a time.

    With a precomputed kernel, `vectors` are the support vectors' columns in X.
    """
    step = max(_LEAST_BLOCK_ROWS, min(1024, _BLOCK_ENTRIES // max(1, len(vectors))))
    parts = (X[start : start + step] for start in range(0, len(X), step))
    if kernel == "precomputed":
        yield from (np.ascontiguousarray(part[:, vectors].T) for part in parts)
        return
    centre = vectors.sum(axis=0) / max(1, len(vectors))
    points = lift(vectors, centre)
    for part in parts:
        block = np.empty((len(vectors), len(part)))
        kernel_into(block, KINDS[kernel], gamma, points, lift(part, centre).T.copy())
        yield block
