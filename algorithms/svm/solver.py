"""The one solver under every SVM.

With beta = y * alpha, the dual of a weighted SVM is

    minimise  beta'K beta / 2 - y'beta   subject to  sum(beta) = 0,  lower <= beta <= upper,

where a positive row lies in [0, C_i] and a negative one in [-C_i, 0]. The residual y - K beta is
minus the gradient. At the optimum, no variable that can rise has a larger residual than one that
can fall; the level between them is the intercept.

The solver gathers the free variables and the worst violators into a small dense problem, solves
that, updates the outputs K beta from the rows that moved, and repeats until the conditions hold
for every row. Outputs are kept for all rows of the Gram matrix, so the rows outside the problem
(held-out folds, other classes) get their decision values for nothing.
"""

from typing import NamedTuple

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.compiled import compiled, compiled_sums, inlined, unsigned
from skewbench.algorithms.svm.block import load_block
from skewbench.algorithms.svm.gram import Gram, subtract_kernel_rows
from skewbench.algorithms.svm.kernels import as_rows, kernel_into
from skewbench.algorithms.svm.newton import optimise_free_set
from skewbench.algorithms.svm.smo import Subproblem, optimise_pairs
from skewbench.algorithms.svm.working_set import ordered, unordered, working_set

_MAX_ROUNDS = 10_000
_MAX_ATTEMPTS = 8
_FEW_ROWS = 400


class Dual(NamedTuple):
    rows: Ints  # the problem's rows of the Gram matrix, ascending
    signs: Floats  # y; this and the next three have an entry for each of `rows`
    lower: Floats
    upper: Floats
    beta: Floats
    outputs: Floats  # K beta, for every row of the Gram matrix


@compiled
def _solve_dense(problem: Subproblem, tol: float, scratch: Floats) -> None:
    size = len(problem.beta)
    ridge = 1e-11 if problem.kernel.itemsize == 8 else 2e-6  # just above its rounding
    for attempt in range(_MAX_ATTEMPTS):
        n_free = 0
        for index in range(size):
            n_free += problem.lower[index] < problem.beta[index] < problem.upper[index]
        # SMO gets about the time that factoring the free set would take.
        steps = (size + n_free**3 // (300 * size)) << attempt
        if optimise_pairs(problem, tol, steps):
            return
        if optimise_free_set(problem, tol, ridge, scratch):
            return


@inlined
def _improve(gram: Gram, dual: Dual, residual: Floats, tol: float) -> None:
    working = working_set(dual.lower, dual.upper, dual.beta, residual, len(gram.block))
    working = load_block(gram, dual.rows, working)
    size = len(working)
    rows, vectors = np.empty(size, np.int64), np.empty((3, size))
    problem = Subproblem(
        gram.block, vectors[0], vectors[1], vectors[2], np.empty(size, gram.block.dtype)
    )
    for at, index in enumerate(working):
        rows[at] = dual.rows[index]
        problem.lower[at], problem.upper[at] = dual.lower[index], dual.upper[index]
        problem.beta[at], problem.residual[at] = dual.beta[index], residual[index]
    _solve_dense(problem, tol, gram.scratch)
    fall, n_moved = np.empty(size), 0
    for at, index in enumerate(working):
        if problem.beta[at] != dual.beta[index]:
            rows[n_moved], fall[n_moved] = rows[at], dual.beta[index] - problem.beta[at]
            dual.beta[index] = problem.beta[at]
            n_moved += 1
    subtract_kernel_rows(dual.outputs, gram, rows[:n_moved], fall)


@compiled_sums
def _assess(dual: Dual, residual: Floats) -> tuple[float, float]:
    """Fill in the residual. Return the intercept and the optimality gap."""
    rows, signs, lower, upper, beta, outputs = dual
    for index in range(len(rows)):
        residual[index] = signs[index] - outputs[unsigned(rows[index])]
    highest, lowest, free_total, n_free = ordered(-np.inf), ordered(np.inf), 0.0, 0
    for index in range(len(rows)):
        can_rise, can_fall = beta[index] < upper[index], beta[index] > lower[index]
        highest = max(highest, ordered(residual[index] if can_rise else -np.inf))
        lowest = min(lowest, ordered(residual[index] if can_fall else np.inf))
        free_total += residual[index] if can_rise & can_fall else 0.0
        n_free += can_rise & can_fall
    top, bottom = unordered(highest), unordered(lowest)
    return free_total / n_free if n_free else (top + bottom) / 2, top - bottom


@inlined
def solve(gram: Gram, dual: Dual, tol: float) -> tuple[float, float]:
    """Optimise from a feasible start. Return the intercept and the remaining optimality gap."""
    residual = np.empty(len(dual.rows))
    for _ in range(_MAX_ROUNDS):
        intercept, gap = _assess(dual, residual)
        if gap <= tol or gram.stop[0]:
            break
        # While much is wrong outside the working set, solving it exactly is wasted.
        _improve(gram, dual, residual, max(tol / 2, gap / 15))
    return intercept, gap


@inlined
def solve_whole(kernel: np.ndarray, dual: Dual, tol: float, scratch: Floats) -> tuple[float, float]:
    """`solve` from beta = 0 and without shrinking, for rows that are all of a dense `kernel`."""
    residual = np.empty(len(dual.rows), kernel.dtype)
    for row in range(len(residual)):
        residual[row] = dual.signs[row]
    _solve_dense(
        Subproblem(kernel, dual.lower, dual.upper, dual.beta, residual), 0.99 * tol, scratch
    )
    for row in range(len(residual)):
        dual.outputs[row] = dual.signs[row] - residual[row]
    return _assess(dual, scratch)


@inlined
def solve_afresh(gram: Gram, dual: Dual, tol: float) -> tuple[float, float]:
    """`solve` for all the rows of an empty Gram, from beta = 0. A few are not worth shrinking."""
    if len(dual.rows) <= min(_FEW_ROWS, len(gram.block)):
        left = as_rows(gram.kind, gram.gamma, gram.points, dual.rows)
        kernel_into(gram.block, dual.rows, left, gram.columns, len(dual.rows))
        solve_whole(gram.block, dual, tol, gram.scratch)
    return solve(gram, dual, tol)
