"""An active-set method for the dense problems on which SMO crawls.

With the bounded variables held still, the best step d of the free ones solves
K d = residual - level, with sum(d) = 0. A variable that meets its bound on the way leaves the
free set; once the whole step is taken, the worst violators join it.
"""

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.compiled import compiled, compiled_sums, inlined, span, unsigned, variable
from skewbench.algorithms.svm import cholesky
from skewbench.algorithms.svm.gram import subtract_rows
from skewbench.algorithms.svm.smo import Subproblem, extremes

_LAPACK_SIZE = 24


@inlined
def _factor_in(kernel: np.ndarray, ridge: float, factor: Floats, free: Ints, size: int) -> bool:
    """Extend the factor from free[:size] to all of `free`."""
    new_size = len(free)
    new_rows = np.empty((new_size - size, new_size))
    for at in range(len(new_rows)):
        row = free[size + at]
        for column in span(0, size + at + 1):
            new_rows[at, column] = kernel[row, unsigned(free[column])]
        new_rows[at, size + at] *= 1 + ridge
    if size == 0 and new_size > _LAPACK_SIZE:
        return cholesky.factorise(factor, new_rows)
    return cholesky.extend(factor, size, new_rows)


@compiled_sums
def _direction(factor: Floats, size: int, solved: Floats, direction: Floats) -> None:
    """The Newton step. `solved` holds R^-T residual, left less its level, and R^-T 1."""
    overlap = norm = 0.0
    for at in range(size):
        overlap += solved[0, at] * solved[1, at]
        norm += solved[1, at] * solved[1, at]
    for at in range(size):
        solved[0, at] -= overlap / norm * solved[1, at]
        direction[at] = solved[0, at]
    cholesky.solve(factor, size, direction)
    # An ill-conditioned solve leaves the sum a little off zero, which would add up over steps.
    drift = 0.0
    for at in range(size):
        drift += direction[at]
    for at in range(size):
        direction[at] -= drift / size


@compiled
def _advance(problem: Subproblem, free: Ints, direction: Floats) -> tuple[float, int]:
    """Move as far as the bounds allow; return the share of the step taken and who stopped it."""
    _, lower, upper, beta, _ = problem
    share, blocker = 1.0, -1
    for at in range(len(free)):
        index = free[at]
        room = upper[index] - beta[index] if direction[at] > 0 else beta[index] - lower[index]
        if room < share * abs(direction[at]):
            share, blocker = room / abs(direction[at]), at
    for at in range(len(free)):
        index = free[at]
        beta[index] = min(max(beta[index] + share * direction[at], lower[index]), upper[index])
    if blocker >= 0:
        index = free[blocker]
        beta[index] = upper[index] if direction[blocker] > 0 else lower[index]
    return share, blocker


@inlined
def _descend(problem: Subproblem, factor: Floats, free: Ints, size: int) -> int:
    """Reach the optimum over the free set, shedding variables; return how many remain."""
    moved, change = free[:size].copy(), np.empty(size)
    solved, direction = np.empty((2, size)), np.empty(size)
    for at in range(size):
        change[at] = problem.beta[free[at]]
        solved[0, at] = problem.residual[free[at]] - problem.residual[free[0]]
        solved[1, at] = 1.0
    cholesky.solve_transposed(factor, size, solved)
    while size > 1:
        _direction(factor, size, solved, direction)
        share, blocker = _advance(problem, free[:size], direction)
        if blocker < 0:
            break
        for at in range(size):
            solved[0, at] *= 1 - share
        cholesky.remove(factor, size, blocker, solved)
        size -= 1
        for at in range(blocker, size):
            free[at] = free[at + 1]
    for at in range(len(moved)):
        change[at] = problem.beta[moved[at]] - change[at]
    subtract_rows(problem.residual, problem.kernel, moved, change)
    return size


@compiled
def _admit(problem: Subproblem, free: Ints, size: int, most: int, tol: float) -> int:
    """List the worst violators after free[:size], worst first; return the new size."""
    _, lower, upper, beta, residual = problem
    level = residual[free[0]]
    violation = np.empty(len(beta))
    for index in range(len(beta)):
        pull = residual[index] - level
        violation[index] = pull if beta[index] < upper[index] else 0.0
        violation[index] = max(violation[index], -pull if beta[index] > lower[index] else 0.0)
    for at in range(size):
        violation[free[at]] = 0.0
    stop = size
    for index in range(len(beta)):
        if violation[index] > tol:
            at = stop
            if stop < size + most:
                stop += 1
            while at > size and violation[free[at - 1]] < violation[index]:
                free[at] = free[at - 1]
                at -= 1
            free[at] = index
            if stop == size + most:
                tol = violation[free[stop - 1]]
    return stop


@inlined
def optimise_free_set(problem: Subproblem, tol: float, ridge: float, scratch: Floats) -> bool:
    """Say whether the optimality gap fell below `tol`. The objective never rises either way.

    `ridge` makes a singular kernel factorable. It damps steps only; the residual stays exact.
    """
    kernel, lower, upper, beta, _ = problem
    count = len(beta)
    factor = scratch[: count * count].reshape(count, count)
    free = np.empty(count + 1, np.int64)
    size = new_size = variable(0)
    # Variables nearest a bound go last: they are the likeliest to leave, and cheapest there.
    slack = np.empty(count)
    for index in range(count):
        slack[index] = min(upper[index] - beta[index], beta[index] - lower[index])
        if slack[index] > 0:
            at = new_size
            while at > 0 and slack[free[at - 1]] < slack[index]:
                free[at] = free[at - 1]
                at -= 1
            free[at] = index
            new_size += 1
    for _ in range(4 * count):
        if new_size == size or not _factor_in(kernel, ridge, factor, free[:new_size], size):
            break
        size = _descend(problem, factor, free, new_size)
        new_size = _admit(problem, free, size, 2 + size // 16, tol / 2)
    _, highest, lowest = extremes(problem)
    return highest - lowest <= tol
