"""Owns the memory behind a training set's Gram matrix, and keeps it within a budget."""

import math
from typing import Any

import numpy as np

from skewbench.algorithms.arrays import Floats
from skewbench.algorithms.svm.gram import ABSENT, Gram
from skewbench.algorithms.svm.kernels import KINDS, PRECOMPUTED, decay_into, distances_into, lift

DEFAULT_MEMORY_MB = 2048
# Not a power of two, or a column would fall on one line of the processor's cache.
_LARGEST_BLOCK = 2408
# The rest of the budget is left for the data, the solutions and the interpreter.
_ROW_SHARE, _BLOCK_SHARE = 0.7, 0.1
_REFRESHED_AT_ONCE = 64


def resolve_gamma(gamma: float | str, X: Floats) -> float:
    """The number that `gamma` stands for; "scale" is scikit-learn's 1 / (features x variance)."""
    if gamma != "scale":
        return float(gamma)
    variance = X.var()
    return float(1 / (X.shape[1] * variance)) if variance > 0 else 1.0


class TrainingKernel:
    """The kernel among the rows of `X`, plus `spare` places for rows that come and go.

    Single precision halves the memory traffic. It is what libsvm uses, but its rounding shows
    in the decisions once C is in the hundreds.
    """

    def __init__(
        self, X: Floats, kernel: str, memory_mb: float, spare: int = 0, precision: Any = np.float64
    ) -> None:
        self.X, self.kind = X, KINDS[kernel]
        size, entries = len(X) + spare, memory_mb * 1e6 / 8
        side = max(2, min(size, _LARGEST_BLOCK, math.isqrt(int(entries * _BLOCK_SHARE / 2))))
        per_double = 8 // np.dtype(precision).itemsize
        n_slots = max(1, min(size, int(per_double * entries * _ROW_SHARE / size)))
        n_slots *= self.kind != PRECOMPUTED
        # One allocation, which the allocator can hand to the next fit without new page faults.
        ends = np.cumsum([side * side, max(side * side, size), n_slots * size // per_double + 1])
        block, self._scratch, store = np.split(np.empty(ends[-1]), ends[:-1])
        self._block = block.reshape(side, side)
        if self.kind == PRECOMPUTED:
            self._points = np.empty((size, 2))
            self._store = np.require(X, requirements=["C", "W"])
        else:
            self._centre = X.mean(axis=0)
            self._points = np.vstack([lift(X, self._centre), np.zeros((spare, X.shape[1] + 2))])
            self._store = store.view(precision)[: n_slots * size].reshape(n_slots, size)
        self._columns = self._points[: len(X)].T.copy()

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
            self._scratch,
        )

    def with_visitors(self, gram: Gram, visitors: Floats) -> Gram:
        """`gram` with `visitors` in the spare places. What it knows of the rows of X is kept."""
        lifted = lift(visitors, self._centre)
        gram.points[len(self.X) : len(self.X) + len(visitors)] = lifted
        gram.block_rows[gram.block_rows >= len(self.X)] = ABSENT
        n_kept, columns = self._evict_spare(gram), lifted.T.copy()
        for start in range(0, n_kept if len(visitors) else 0, _REFRESHED_AT_ONCE):
            slots = slice(start, min(start + _REFRESHED_AT_ONCE, n_kept))
            points = gram.points[gram.row_in_slot[slots]]
            distances = np.empty((len(points), len(visitors)))
            distances_into(distances, gram.kind, points, columns)
            decay_into(gram.store[slots], len(self.X), distances, gram.gamma)
        return gram._replace(columns=np.hstack([self._columns, columns]))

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
