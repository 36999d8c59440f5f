"""Owns the memory behind a training set's Gram matrix, and keeps it within a budget."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from skewbench.algorithms.arrays import Floats
from skewbench.algorithms.compiled import compiled
from skewbench.algorithms.svm.gram import ABSENT, Gram
from skewbench.algorithms.svm.kernels import KINDS, PRECOMPUTED, as_columns, centre_of, lift
from skewbench.algorithms.threads import map_rows, new_stop_flag

DEFAULT_MEMORY_MB = 2048
# Not a power of two, or a column would fall on one line of the processor's cache.
_LARGEST_BLOCK = 2408
# The rest of the budget is left for the data, the solutions and the interpreter.
_ROW_SHARE, _BLOCK_SHARE = 0.7, 0.1
_LEAST_VARIANCE = 1e-300  # below it, gamma would overflow


def squared_distances(X: Floats, centre: Floats | float) -> Floats:
    """Of each row, without a copy of the table."""
    return map_rows(lambda rows: np.vecdot(apart := rows - centre, apart), X, 1)


def resolve_gamma(gamma: float | str, X: Floats) -> float:
    """The number that `gamma` stands for; "scale" is scikit-learn's 1 / (features x variance)."""
    if gamma != "scale":
        return float(gamma)
    variance = squared_distances(X, X.mean()).sum() / X.size
    return float(1 / (X.shape[1] * variance)) if variance > _LEAST_VARIANCE else 1.0


class Memory(NamedTuple):
    """Flat room for the parts of a `Gram` that have these names."""

    block: np.ndarray
    scratch: Floats
    store: np.ndarray
    stop: np.ndarray


def reserve(size: int, memory_mb: float, precision: Any = np.float64) -> Memory:
    """Room for the Gram matrix of up to `size` rows, or for as much of it as the budget allows."""
    entries, per_double = memory_mb * 1e6 / 8, 8 // np.dtype(precision).itemsize
    side = max(2, min(size, _LARGEST_BLOCK, math.isqrt(int(entries * _BLOCK_SHARE / 2))))
    n_slots = max(1, min(size, int(per_double * entries * _ROW_SHARE / size)))
    # One allocation, which the allocator can hand to the next fit without new page faults.
    whole, area = np.empty(2 * side**2 + n_slots * size // per_double + 1), side**2
    block, store = whole[:area].view(precision)[:area], whole[2 * area :].view(precision)
    return Memory(block, whole[area : 2 * area], store, new_stop_flag())


@compiled
def empty_gram(memory: Memory, kind: int, gamma: float, points: np.ndarray) -> Gram:
    """The Gram matrix of lifted `points`. It takes over the memory from any before it."""
    size = len(points)
    side, n_slots = min(size, int(len(memory.block) ** 0.5)), min(size, len(memory.store) // size)
    return Gram(
        kind,
        gamma,
        points,
        as_columns(points, np.arange(size)),
        memory.store[: n_slots * size].reshape(n_slots, size),
        np.full(size, ABSENT),
        np.full(n_slots, ABSENT),
        np.zeros(1, np.int64),
        memory.block[: side * side].reshape(side, side),
        np.full(side, ABSENT),
        memory.scratch,
        memory.stop,
    )


class TrainingKernel:
    """The kernel among the rows of `X`, at one gamma after another."""

    def __init__(
        self,
        X: Floats,
        kernel: str,
        memory_mb: float,
        stop: np.ndarray | None = None,
        precision: Any = np.float64,
    ) -> None:
        self._kind, self._precision = KINDS[kernel], precision
        memory = reserve(len(X), memory_mb, precision)
        self._memory = memory if stop is None else memory._replace(stop=stop)
        self.move_to(X)

    def move_to(self, X: Floats) -> Self:
        """To as many other rows, in the same memory."""
        self._X = X
        if self._kind == PRECOMPUTED:
            self._points = np.empty((len(X), 2))
        else:
            self._points = lift(X, centre_of(X), 1.0, self._precision)
        return self

    def gram(self, gamma: float) -> Gram:
        gram = empty_gram(self._memory, self._kind, float(gamma), self._points)
        if self._kind != PRECOMPUTED:
            return gram
        store, rows = np.require(self._X, requirements=["C", "W"]), np.arange(len(self._X))
        return gram._replace(store=store, slot_of_row=rows, row_in_slot=rows)
