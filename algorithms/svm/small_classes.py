"""One kernel among all the small classes, from which each of their pairs copies its block.

A class meets every other, so pairs that each computed their own would compute the entries within
a class once for each rival, and the entries between two classes twice.
"""

import numpy as np

from skewbench.algorithms.arrays import Ints
from skewbench.algorithms.compiled import compiled, inlined, span, unsigned, variable
from skewbench.algorithms.svm.gram import ABSENT
from skewbench.algorithms.svm.kernels import GAUSSIAN, as_columns, as_rows, kernel_into
from skewbench.algorithms.svm.training_kernel import Memory

# In a larger class most rows are no support vectors, and their entries are never needed.
_MOST_EACH = 256
_MOST_IN_ALL = 4000  # past this, fetching from the matrix is no quicker than computing


@inlined
def shared_kernel(
    points: np.ndarray, members: Ints, ends: Ints, memory: Memory
) -> tuple[np.ndarray, Ints]:
    """The kernel in the memory's store, and each class's first row in it, or ABSENT.

    `members` and `ends` are from `by_class`. A class's rows reach to the end of its own columns.
    """
    most_each = min(_MOST_EACH, int(len(memory.block) ** 0.5) // 2)
    most_in_all = min(_MOST_IN_ALL, int(len(memory.store) ** 0.5))
    starts, chosen, size = np.full(len(ends) - 1, ABSENT), np.empty_like(members), variable(0)
    for label in range(len(starts) if len(starts) > 2 else 0):  # one pair has nothing to share
        if 0 < ends[label + 1] - ends[label] <= min(most_each, most_in_all - size):
            starts[label] = size
            for at in range(ends[label], ends[label + 1]):
                chosen[size] = members[at]
                size += 1
    matrix = memory.store[: size * size].reshape(size, size)
    columns, end = as_columns(points, chosen[:size]), size
    for label in range(len(starts) - 1, -1, -1):
        if starts[label] != ABSENT:
            own = as_rows(variable(GAUSSIAN), 1.0, points, chosen[starts[label] : end])
            kernel_into(matrix[starts[label] :], np.arange(end - starts[label]), own, columns, end)
            end = starts[label]
    return matrix, starts


@compiled
def copy_pair(block: np.ndarray, matrix: np.ndarray, first: int, count: int, second: int) -> None:
    """Fill `block` for `count` rows from `first`, and then rows from `second`, which is later."""
    others = len(block) - count
    for row in range(len(block)):
        source = first + row if row < count else second + row - count
        for column in span(0, count):
            block[row, column] = matrix[source, unsigned(first) + column]
        for column in span(0, 0 if row < count else others):
            block[row, unsigned(count) + column] = matrix[source, unsigned(second) + column]
    for row in span(0, count):
        for column in span(count, len(block)):
            block[row, column] = block[column, row]
