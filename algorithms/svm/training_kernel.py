"""Owns the memory behind a training set's Gram matrix, and keeps it within a budget."""

import math

import numpy as np

from skewbench.algorithms.arrays import Floats
from skewbench.algorithms.svm.gram import ABSENT, Gram
from skewbench.algorithms.svm.kernels import KINDS, PRECOMPUTED, kernel_into, lift

DEFAULT_MEMORY_MB = 2048
# Not a power of two, or a column would fall on one line of the processor's cache.
_LARGEST_BLOCK = 2408
# The rest of the budget is left for the data, the solutions and the interpreter.
_ROW_SHARE, _BLOCK_SHARE = 0.7, 0.1
_REFRESHED_AT_ONCE = 128


def resolve_gamma(gamma: float | str, X: Floats) -> float:
    """The number that `gamma` stands for; "scale" is scikit-learn's 1 / (features x variance)."""
    if gamma != "scale":
        return float(gamma)
    variance = X.var()
    return float(1 / (X.shape[1] * variance)) if variance > 0 else 1.0


class TrainingKernel:
    """The kernel among the rows of `X`, plus `spare` places for rows that come and go."""

    def __init__(self, X: Floats, kernel: str, memory_mb: float, spare: int = 0) -> None:
        self.X, self.kind = X, KINDS[kernel]
        size, entries = len(X) + spare, memory_mb * 1e6 / 8
        side = max(2, min(size, _LARGEST_BLOCK, math.isqrt(int(entries * _BLOCK_SHARE / 2))))
        n_slots = max(1, min(size, int(entries * _ROW_SHARE / size)))
        # One allocation, which the allocator can hand to the next fit without new page faults.
        memory = np.empty(2 * side * side + (self.kind != PRECOMPUTED) * n_slots * size)
        self._block, self._scratch = memory[: 2 * side * side].reshape(2, side, side)
        if self.kind == PRECOMPUTED:
            self._points = np.empty((size, 2))
            self._store = np.require(X, requirements=["C", "W"])
        else:
            self._centre = X.mean(axis=0)
            self._points = np.vstack([lift(X, self._centre), np.zeros((spare, X.shape[1] + 2))])
            self._store = memory[2 * side * side :].reshape(n_slots, size)
        self._columns = self._points.T.copy()

    def gram(self, gamma: float) -> Gram:
        """The Gram matrix at `gamma`. It takes over the memory of the one before."""
        if self.kind == PRECOMPUTED:
            slot_of_row = row_in_slot = np.arange(len(self._store))
        else:
            slot_of_row = np.full(len(self._points), ABSENT)
            row_in_slot = np.full(len(self._store), ABSENT)
        return Gram(
            self.kind,
            float(gamma),
            self._points,
            self._columns,
            self._store,
            slot_of_row,
            row_in_slot,
            np.zeros(1, np.int64),
            self._block,
            np.full(len(self._block), ABSENT),
            self._scratch.ravel(),
        )

    def replace_spare(self, gram: Gram, visitors: Floats) -> None:
        """Put `visitors` in the spare places. What is known about the rows of X is kept."""
        if not len(visitors):
            return
        spare = slice(len(self.X), len(self.X) + len(visitors))
        gram.points[spare] = lift(visitors, self._centre)
        gram.columns[:, spare] = columns = gram.points[spare].T.copy()
        gram.block_rows[gram.block_rows >= len(self.X)] = ABSENT
        n_kept = self._evict_spare(gram)
        for start in range(0, n_kept, _REFRESHED_AT_ONCE):
            slots = slice(start, min(start + _REFRESHED_AT_ONCE, n_kept))
            points = gram.points[gram.row_in_slot[slots]]
            block = np.empty((len(points), len(visitors)))
            kernel_into(block, gram.kind, gram.gamma, points, columns)
            gram.store[slots, spare] = block

    def _evict_spare(self, gram: Gram) -> int:
        """Drop the spare rows and close the gaps that they leave; return how many rows stay."""
        stays = (gram.row_in_slot != ABSENT) & (gram.row_in_slot < len(self.X))
        n_kept = int(stays.sum())
        gaps, movers = np.flatnonzero(~stays[:n_kept]), n_kept + np.flatnonzero(stays[n_kept:])
        for gap, mover in zip(gaps, movers, strict=True):
            gram.store[gap] = gram.store[mover]
        gram.row_in_slot[gaps] = gram.row_in_slot[movers]
        gram.slot_of_row[gram.row_in_slot[gaps]] = gaps
        gram.row_in_slot[n_kept:] = gram.slot_of_row[len(self.X) :] = ABSENT
        gram.next_slot[0] = n_kept % len(gram.store)
        return n_kept
