"""An SVM at one setting, in which each pair of classes has a small kernel of its own.

Along a path of Cs and across folds, one kernel for all rows pays for itself. For a single fit it
is quicker to compute a pair's entries again than to fetch them from a matrix too large to cache.
Only small classes share a kernel.
"""

from functools import partial

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.compiled import compiled, unsigned, variable
from skewbench.algorithms.svm.gram import ABSENT
from skewbench.algorithms.svm.kernels import GAUSSIAN
from skewbench.algorithms.svm.machine import Machine, by_class
from skewbench.algorithms.svm.one_vs_one import check_gap, is_long
from skewbench.algorithms.svm.small_classes import copy_pair, shared_kernel
from skewbench.algorithms.svm.solver import Dual, solve_afresh, solve_whole
from skewbench.algorithms.svm.training_kernel import Memory, empty_gram
from skewbench.algorithms.threads import interruptibly

UNSETTLED = -1


def fit_separately(
    points: np.ndarray, labels: Ints, n_classes: int, bounds: Floats, tol: float, memory: Memory
) -> tuple[Machine, Ints]:
    """The Gaussian SVM of gamma 1 on lifted `points`, of which those with a bound of 0 sit out.

    Also each row's label where its own class's pairs settle the vote, and otherwise UNSETTLED.
    """
    fit = partial(_fit_pairs, points, labels, n_classes, bounds, tol, memory)
    coefs, intercepts, settled, gap = interruptibly(fit, memory.stop, is_long(2, len(points)))
    check_gap(gap, tol)
    return Machine.from_coefs(coefs, intercepts, labels), settled


@compiled
def _fit_pairs(
    points: np.ndarray, labels: Ints, n_classes: int, bounds: Floats, tol: float, memory: Memory
) -> tuple[Floats, Floats, Ints, float]:
    members, ends = by_class(labels, bounds > 0, n_classes)
    coefs, wins = np.zeros((n_classes, len(points))), np.zeros(len(points), np.int64)
    intercepts, worst_gap = np.zeros(n_classes * (n_classes - 1) // 2), 0.0
    matrix, starts = shared_kernel(points, members, ends, memory)
    # The pairs of small classes go first, since the others overwrite their kernel.
    for is_small in (True, False):
        pair = -1
        for first in range(n_classes):
            for second in range(first + 1, n_classes):
                pair += 1
                if is_small != (starts[first] != ABSENT and starts[second] != ABSENT):
                    continue
                rows, dual = _cold_pair(members, ends, first, second, bounds)
                size, n_negative = len(rows), ends[first + 1] - ends[first]
                if is_small:
                    block = memory.block[: size * size].reshape(size, size)
                    copy_pair(block, matrix, starts[first], n_negative, starts[second])
                    intercept, gap = solve_whole(block, dual, tol, memory.scratch)
                elif 0 < n_negative < size:
                    gram = empty_gram(memory, variable(GAUSSIAN), 1.0, _take_points(points, rows))
                    intercept, gap = solve_afresh(gram, dual, tol)
                else:  # with no rows on one side, the other side wins everywhere
                    intercept, gap = float(np.sign(size - 2 * n_negative)), 0.0
                intercepts[pair], worst_gap = intercept, max(worst_gap, gap)
                for index, row in enumerate(rows):
                    is_positive = index >= n_negative
                    coefs[first if is_positive else second, row] = dual.beta[index]
                    wins[row] += (dual.outputs[index] + intercept > 0) == is_positive
    settled = np.full(len(points), UNSETTLED)
    for row in members:
        if wins[row] == n_classes - 1:
            settled[row] = labels[row]
        elif n_classes == 2:
            settled[row] = 1 - labels[row]
    return coefs, intercepts, settled, worst_gap


@compiled
def _cold_pair(
    members: Ints, ends: Ints, first: int, second: int, bounds: Floats
) -> tuple[Ints, Dual]:
    """The rows of two classes, and their problem at beta = 0."""
    n_negative = ends[first + 1] - ends[first]
    rows = np.empty(n_negative + ends[second + 1] - ends[second], np.int64)
    # Indexed, since rows that are unpacked lose their contiguous type, and loops their vectors.
    room = np.zeros((5, len(rows)))
    signs, lower, upper, beta, outputs = room[0], room[1], room[2], room[3], room[4]
    for index in range(len(rows)):
        if index < n_negative:
            rows[index] = members[ends[first] + index]
            signs[index], lower[index] = -1.0, -bounds[rows[index]]
        else:
            rows[index] = members[ends[second] + index - n_negative]
            signs[index], upper[index] = 1.0, bounds[rows[index]]
    return rows, Dual(np.arange(len(rows)), signs, lower, upper, beta, outputs)


@compiled
def _take_points(points: np.ndarray, rows: Ints) -> np.ndarray:
    taken = np.empty((len(rows), points.shape[1]), points.dtype)
    for place, row in enumerate(rows):
        for feature in range(points.shape[1]):
            taken[place, feature] = points[unsigned(row), feature]
    return taken
