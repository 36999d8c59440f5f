"""Shrinking: which variables go into the next dense subproblem."""

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.compiled import bits_of, compiled, float_of, inlined

_OUT = np.iinfo(np.int64).min
_MAGNITUDE = np.iinfo(np.int64).max
_CROWDED_EACH_WAY, _CROWDED_FREE = 192, 512
_SCRAMBLER = 0x5851F42D4C957F2D  # a multiplier of Knuth's


@inlined
def ordered(value: float) -> int:
    """An integer that sorts as the float does; integer maxima vectorise."""
    bits = bits_of(value)
    return bits ^ ((bits >> 63) & _MAGNITUDE)


@inlined
def unordered(key: int) -> float:
    return float_of(ordered(float_of(key)))


@compiled
def _mark_largest(urge: Ints, wanted: int, chosen: np.ndarray) -> None:
    """Mark nearly `wanted` of the largest entries, found by bisecting on a threshold."""
    low, high, reach_low = _MAGNITUDE, _OUT, 0
    for index in range(len(urge)):
        low = min(low, _MAGNITUDE if urge[index] == _OUT else urge[index])
        high = max(high, urge[index])
        reach_low += urge[index] != _OUT
    exceed_high = 0
    while reach_low > wanted and low < high and 4 * exceed_high < 3 * wanted:
        middle, count = (low >> 1) + (high >> 1), 0
        for index in range(len(urge)):
            count += urge[index] > middle
        if count > wanted:
            low, reach_low = max(middle, low) + 1, count
        else:
            high, exceed_high = middle, count
    for index in range(len(urge)):
        chosen[index] |= urge[index] > high
    if 4 * exceed_high >= 3 * wanted:
        return
    # Ties fill the other places at even steps, since neighbouring rows tend to be alike.
    places, tied, credit = wanted - exceed_high, reach_low - exceed_high, 0
    for index in range(len(urge)):
        if min(low, high) <= urge[index] <= high and urge[index] != _OUT:
            credit += places
            if credit >= tied:
                chosen[index] = True
                credit -= tied


@compiled
def _keep_some(chosen: np.ndarray, n_chosen: int, wanted: int, residual: Floats) -> None:
    """Leave `wanted` of the marks, as if at random; the residuals' last bits are the dice."""
    for index in range(len(chosen)):
        if chosen[index]:
            draw = ((bits_of(residual[index]) + index) * _SCRAMBLER >> 32) % n_chosen
            chosen[index] = draw < wanted
            wanted, n_chosen = wanted - chosen[index], n_chosen - 1


@compiled
def working_set(lower: Floats, upper: Floats, beta: Floats, residual: Floats, most: int) -> Ints:
    """The free variables, or some if they do not fit, and those that most want to move each way."""
    count = len(beta)
    chosen = np.empty(count, np.bool_)
    n_free = 0
    for index in range(count):
        free = (lower[index] < beta[index]) & (beta[index] < upper[index])
        chosen[index] = free
        n_free += free
    each_way = min(32 + n_free // 8 + count // 96, most // 2)
    if count <= most and count <= n_free + 2 * each_way:
        return np.arange(count)
    if n_free + 2 * each_way > most:
        each_way = max(1, min(most // 4, _CROWDED_EACH_WAY))
        # The worst violators are often near copies, which alone can move only a little.
        _keep_some(chosen, n_free, min(most - 2 * each_way, _CROWDED_FREE), residual)
    rise, fall = np.empty(count, np.int64), np.empty(count, np.int64)
    for index in range(count):
        urge, waiting = ordered(residual[index]), not chosen[index]
        rise[index] = urge if waiting & (beta[index] < upper[index]) else _OUT
        fall[index] = ~urge if waiting & (beta[index] > lower[index]) else _OUT
    _mark_largest(rise, each_way, chosen)
    _mark_largest(fall, each_way, chosen)
    working, size = np.empty(count + 1, np.int64), 0
    for index in range(count):
        working[size] = index
        size += chosen[index]
    return working[:size]
