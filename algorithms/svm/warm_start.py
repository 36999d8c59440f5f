"""Carry a solution over to new bounds, as a feasible start."""

import numpy as np

from skewbench.algorithms.arrays import Floats
from skewbench.algorithms.compiled import compiled, inlined
from skewbench.algorithms.svm.gram import Gram, subtract_kernel_rows
from skewbench.algorithms.svm.solver import Dual

_ROUNDING = 1e-13


@compiled
def _cancel_sum(beta: Floats, lower: Floats, upper: Floats) -> None:
    """Restore sum(beta) = 0: by the free variables if they can, so that bounded ones stay put."""
    excess = scale = 0.0
    for value in beta:
        excess, scale = excess + value, scale + abs(value)
    if abs(excess) <= _ROUNDING * scale:
        return
    limit = lower if excess > 0 else upper
    room = 0.0
    for index in range(len(beta)):
        if lower[index] < beta[index] < upper[index]:
            room += beta[index] - limit[index]
    share = min(excess / room, 1.0) if room else 1.0
    for index in range(len(beta)):
        if lower[index] < beta[index] < upper[index]:
            beta[index] = limit[index] + (1 - share) * (beta[index] - limit[index])
    excess = excess - room if share == 1 else 0.0
    for index in range(len(beta)):
        if beta[index] * excess > 0:
            taken = beta[index] if abs(beta[index]) < abs(excess) else excess
            beta[index] -= taken
            excess -= taken


@inlined
def restart(gram: Gram, dual: Dual, bounds: Floats, fill: Floats, growth: float) -> None:
    """Give the problem new `bounds`, and start each alpha at the share `fill` of its own.

    Outputs are scaled by `growth`, so only rows whose alpha does otherwise cost a kernel row.
    """
    rows, signs, lower, upper, beta, outputs = dual
    start = np.empty(len(rows))
    for index in range(len(rows)):
        edge = signs[index] * bounds[index]
        lower[index], upper[index] = min(edge, 0.0), max(edge, 0.0)
        start[index] = fill[index] * edge
    _cancel_sum(start, lower, upper)
    moved, fall, n_moved = np.empty_like(rows), np.empty(len(rows)), 0
    for index in range(len(rows)):
        moved[n_moved], fall[n_moved] = rows[index], growth * beta[index] - start[index]
        n_moved += abs(fall[n_moved]) > _ROUNDING * abs(start[index])
        beta[index] = start[index]
    for row in range(len(outputs)):
        outputs[row] *= growth
    subtract_kernel_rows(outputs, gram, moved[:n_moved], fall)


@inlined
def plan_step(dual: Dual, bounds: Floats, fill: Floats, growth: float) -> float:
    """Set `fill` and give the growth for a `restart` at a C that is `growth` times the last.

    Alphas at their bound grow with C, so all are scaled. But when almost none is at its bound,
    the margin is already hard and the solution stays where it is.
    """
    n_bounded = n_support = 0
    for index in range(len(bounds)):
        fill[index] = abs(dual.beta[index]) / (dual.upper[index] - dual.lower[index])
        n_bounded += fill[index] == 1
        n_support += fill[index] > 0
    if 10 * n_bounded < n_support:
        growth = 1.0
        for index in range(len(bounds)):
            fill[index] = min(abs(dual.beta[index]) / bounds[index], 1.0)
    return growth
