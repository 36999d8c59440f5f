"""The solver's view of a Gram matrix: rows computed on demand and kept while they fit."""

from typing import NamedTuple

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.compiled import compiled, inlined, span
from skewbench.algorithms.svm.kernels import as_rows, kernel_into

ABSENT = -1
# Rows computed together: whole tiles, and few enough to be still in cache when they are used.
_BATCH = 48
# Each batch reads all the columns, so once those are far from the cache, fewer batches matter more.
_LARGE_BATCH, _CACHED_BYTES = 288, 4_000_000


class Gram(NamedTuple):
    kind: int
    gamma: float
    points: np.ndarray  # lifted, one a row; the kernel is in their precision, single or double
    columns: np.ndarray  # the same, from `as_columns`
    store: np.ndarray  # a kernel row in each slot
    slot_of_row: Ints
    row_in_slot: Ints
    next_slot: Ints  # one number; slots are reused oldest first
    block: np.ndarray  # the kernel among the latest working set, in the top left corner
    block_rows: Ints  # the row at each of its places, or ABSENT
    scratch: Floats  # flat, and as large as the block
    stop: np.ndarray  # one flag; once another thread sets it, long loops give up


@inlined
def _compute_rows(gram: Gram, rows: Ints) -> Ints:
    """Compute rows into the next slots, and return those."""
    slots = np.empty_like(rows)
    for place in range(len(rows)):
        slot = slots[place] = gram.next_slot[0]
        gram.next_slot[0] = slot + 1 if slot + 1 < len(gram.store) else 0
        if gram.row_in_slot[slot] != ABSENT:
            gram.slot_of_row[gram.row_in_slot[slot]] = ABSENT
        gram.row_in_slot[slot], gram.slot_of_row[rows[place]] = rows[place], slot
    left = as_rows(gram.kind, gram.gamma, gram.points, rows)
    kernel_into(gram.store, slots, left, gram.columns, len(gram.points))
    return slots


@compiled
def subtract_rows(target: np.ndarray, matrix: np.ndarray, rows: Ints, factors: np.ndarray) -> None:
    """target -= factors @ matrix[rows], four rows to a pass over the target."""
    whole = len(rows) - len(rows) % 4
    for at in range(0, whole, 4):
        first, second, third, fourth = rows[at], rows[at + 1], rows[at + 2], rows[at + 3]
        a, b, c, d = factors[at], factors[at + 1], factors[at + 2], factors[at + 3]
        for column in range(len(target)):
            target[column] -= (a * matrix[first, column] + b * matrix[second, column]) + (
                c * matrix[third, column] + d * matrix[fourth, column]
            )
    for at in span(whole, len(rows)):
        row, factor = rows[at], factors[at]
        for column in range(len(target)):
            target[column] -= factor * matrix[row, column]


@compiled
def subtract_kernel_rows(target: Floats, gram: Gram, rows: Ints, factors: Floats) -> None:
    """target -= factors @ K[rows]. Stored rows go first, before new ones can evict them."""
    # Stored rows fill these from the front, as slots, and absent ones from the back.
    sources, ordered = np.empty_like(rows), np.empty(len(rows), gram.store.dtype)
    n_stored, back = 0, len(rows)
    for place in range(len(rows)):
        slot = gram.slot_of_row[rows[place]]
        if slot == ABSENT:
            back -= 1
            sources[back], ordered[back] = rows[place], factors[place]
        else:
            sources[n_stored], ordered[n_stored] = slot, factors[place]
            n_stored += 1
    change = np.zeros(len(target), gram.store.dtype)
    subtract_rows(change, gram.store, sources[:n_stored], ordered)
    batch = _BATCH if gram.columns.nbytes <= _CACHED_BYTES else _LARGE_BATCH
    while back < len(rows) and not gram.stop[0]:
        count = min(batch, len(rows) - back, len(gram.store))
        slots = _compute_rows(gram, sources[back : back + count])
        subtract_rows(change, gram.store, slots, ordered[back:])
        back += count
    for column in range(len(target)):
        target[column] += change[column]
