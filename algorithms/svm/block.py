"""The dense kernel of the working set.

One working set shares most of its rows with the last, and fetching entries from the whole matrix
costs more than solving. So a row keeps its place in the block, and only newcomers are fetched.
"""

import numpy as np

from skewbench.algorithms.arrays import Ints
from skewbench.algorithms.compiled import compiled, inlined, unsigned
from skewbench.algorithms.svm.gram import ABSENT, Gram
from skewbench.algorithms.svm.kernels import as_columns, as_rows, kernel_into


@compiled
def _assign_places(gram: Gram, rows: Ints, working: Ints) -> tuple[Ints, Ints]:
    """The working set in the order of its places, and the places that have a new row."""
    size = len(working)
    waiting, placed = np.full(len(gram.slot_of_row), ABSENT), np.empty_like(working)
    for index in working:
        waiting[rows[index]] = index
    vacant, n_vacant = np.empty_like(working), 0
    for place in range(size):
        row = gram.block_rows[place]
        if row != ABSENT and waiting[row] != ABSENT:
            placed[place], waiting[row] = waiting[row], ABSENT
        else:
            vacant[n_vacant] = place
            n_vacant += 1
    filled = 0
    for index in working:
        if waiting[rows[index]] != ABSENT:
            placed[vacant[filled]], gram.block_rows[vacant[filled]] = index, rows[index]
            filled += 1
    gram.block_rows[size:] = ABSENT
    return placed, vacant[:n_vacant]


@inlined
def _compute_places(gram: Gram, rows: Ints, places: Ints) -> None:
    """Compute the block's rows at `places` from the points."""
    wanted = np.empty_like(places)
    for at, place in enumerate(places):
        wanted[at] = rows[place]
    left = as_rows(gram.kind, gram.gamma, gram.points, wanted)
    kernel_into(gram.block, places, left, as_columns(gram.points, rows), len(rows))


@inlined
def load_block(gram: Gram, rows: Ints, working: Ints) -> Ints:
    """Make the block the kernel among rows[working]; return `working` in the block's order."""
    placed, new_places = _assign_places(gram, rows, working)
    block, store, block_rows = gram.block, gram.store, gram.block_rows[: len(working)]
    unstored, n_unstored = np.empty_like(new_places), 0
    for place in new_places:
        slot = gram.slot_of_row[block_rows[place]]
        if slot == ABSENT:
            unstored[n_unstored] = place
            n_unstored += 1
        else:
            for column in range(len(block_rows)):
                block[place, column] = store[slot, unsigned(block_rows[column])]
    if n_unstored:
        _compute_places(gram, block_rows, unstored[:n_unstored])
    passed = 0
    for place in range(len(block_rows)):
        if passed < len(new_places) and new_places[passed] == place:
            passed += 1
        else:
            for column in new_places:
                block[place, unsigned(column)] = block[unsigned(column), place]
    return placed
