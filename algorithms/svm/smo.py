"""Sequential minimal optimisation of a small dense problem (see `solver` for the objective).

Pairs are chosen by the second-order rule of Fan, Chen and Lin (2005). A loop with an argmax
stays scalar, so each candidate's index rides in the low bits of its value and the loop takes an
integer maximum. Only the working set is indexed this way, never the whole data set.
"""

from typing import Any, NamedTuple

import numpy as np

from skewbench.algorithms.arrays import Floats
from skewbench.algorithms.compiled import bits_of, compiled, inlined

MAX_SIZE = 1 << 12
_INDEX = MAX_SIZE - 1
_LEAST_CURVATURE = 1e-12


class Subproblem(NamedTuple):
    kernel: Floats  # may be larger than the problem, which then has its top left corner
    lower: Floats
    upper: Floats
    beta: Floats
    residual: Floats


@inlined
def _packed(value: float, index: int) -> Any:
    return (bits_of(value) & ~_INDEX) | index


@compiled
def extremes(problem: Subproblem) -> tuple[int, float, float]:
    """The variable that most wants to rise, its residual, and the least of any that can fall."""
    _, lower, upper, beta, residual = problem
    rising, highest, lowest = 0, -np.inf, np.inf
    for index in range(len(beta)):
        if beta[index] < upper[index] and residual[index] > highest:
            rising, highest = index, residual[index]
        if beta[index] > lower[index]:
            lowest = min(lowest, residual[index])
    return rising, highest, lowest


@compiled
def optimise_pairs(problem: Subproblem, tol: float, max_steps: int) -> bool:
    """Take up to `max_steps` steps; say whether the optimality gap fell below `tol`."""
    kernel, lower, upper, beta, residual = problem
    size = len(beta)
    # Adding -inf puts a variable that cannot move that way out of the running.
    cannot_rise, cannot_fall, diagonal = np.empty(size), np.empty(size), np.empty(size)
    for index in range(size):
        cannot_rise[index] = 0.0 if beta[index] < upper[index] else -np.inf
        cannot_fall[index] = 0.0 if beta[index] > lower[index] else -np.inf
        diagonal[index] = kernel[index, index]
    rising = extremes(problem)[0]
    for _ in range(max_steps):
        top, own = residual[rising], diagonal[rising]
        best, widest = 0, 0
        for index in range(size):
            gap = top - residual[index] + cannot_fall[index]
            curvature = own + diagonal[index] - 2 * kernel[rising, index]
            gain = gap * abs(gap) / max(curvature, _LEAST_CURVATURE)
            best = max(best, _packed(gain, index))
            widest |= bits_of(tol - gap)
        if widest >= 0:  # no sign bit: no gap exceeds tol
            return True
        falling = best & _INDEX

        curvature = max(own + diagonal[falling] - 2 * kernel[rising, falling], _LEAST_CURVATURE)
        headroom, footroom = upper[rising] - beta[rising], beta[falling] - lower[falling]
        step = min((top - residual[falling]) / curvature, headroom, footroom)
        beta[rising] = upper[rising] if step == headroom else beta[rising] + step
        beta[falling] = lower[falling] if step == footroom else beta[falling] - step
        cannot_rise[rising] = -np.inf if step == headroom else 0.0
        cannot_fall[falling] = -np.inf if step == footroom else 0.0
        cannot_fall[rising] = cannot_rise[falling] = 0.0

        # The variable that fell can rise again, so the next best is at or above its residual.
        floor = residual[falling] - step * (kernel[rising, falling] - diagonal[falling])
        best = falling
        for index in range(size):
            moved = residual[index] - step * (kernel[rising, index] - kernel[falling, index])
            residual[index] = moved
            best = max(best, _packed(moved - floor + cannot_rise[index], index))
        rising = best & _INDEX
    return False
