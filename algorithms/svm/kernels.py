"""Blocks of the Gaussian and Laplacian kernels."""

import math

import numpy as np

from skewbench.algorithms.arrays import Floats
from skewbench.algorithms.compiled import bits_of, compiled, float_of, inlined, span, unsigned

GAUSSIAN, LAPLACIAN, PRECOMPUTED = range(3)
KINDS = {"rbf": GAUSSIAN, "laplacian": LAPLACIAN, "precomputed": PRECOMPUTED}

_TAYLOR = tuple(1 / math.factorial(power) for power in range(13))
_LOG_2 = math.log(2)
# Adding this rounds a float to an integer, and leaves that integer in the low bits.
_ROUNDER = 1.5 * 2**52
# Far below rounding error, yet not a slow subnormal in single precision.
_LEAST_EXPONENT = -80.0


@inlined
def _exp(exponent: float) -> float:
    """exp() of a value at most 0, to 1e-15. The C library's would keep the loop scalar."""
    exponent = min(max(exponent, _LEAST_EXPONENT), 0.0)
    rounded = exponent * (1 / _LOG_2) + _ROUNDER
    remainder = exponent - (rounded - _ROUNDER) * _LOG_2
    # Even and odd powers apart: two short chains of multiplications run side by side.
    square, even, odd = remainder * remainder, _TAYLOR[12], _TAYLOR[11]
    for power in (10, 8, 6, 4, 2):
        even, odd = even * square + _TAYLOR[power], odd * square + _TAYLOR[power - 1]
    series = 1 + remainder * (odd + remainder * even)
    return float_of(bits_of(series) + (bits_of(rounded) << 52))


def lift(X: Floats, centre: Floats) -> Floats:
    """Rows as (x, |x|^2, 1), so that one matrix product gives squared distances.

    Centring keeps that product from cancelling on data far from the origin.
    """
    points = np.ones((len(X), X.shape[1] + 2))
    centred = np.subtract(X, centre, out=points[:, :-2])
    points[:, -2] = np.einsum("ij,ij->i", centred, centred)
    return points


@compiled
def distances_into(out: Floats, kind: int, left: Floats, right: Floats) -> None:
    """Squared Euclidean (Gaussian) or city-block (Laplacian) distances.

    `left` holds a lifted point in each row, and `right` one in each column.
    """
    n_features = left.shape[1] - 2
    if kind == GAUSSIAN:
        mirrored = np.empty_like(left)
        for row in range(len(left)):
            for feature in range(n_features):
                mirrored[row, feature] = -2 * left[row, feature]
            mirrored[row, n_features] = 1.0
            mirrored[row, n_features + 1] = left[row, n_features]
        np.dot(mirrored, right, out)
        return
    for row in range(len(left)):
        for column in range(right.shape[1]):
            out[row, column] = 0.0
        for feature in range(n_features):
            value = left[row, feature]
            for column in range(right.shape[1]):
                out[row, column] += abs(value - right[feature, column])


@compiled
def decay_into(out: np.ndarray, offset: int, distances: Floats, gamma: float) -> None:
    """The kernel at these distances, into the columns of `out` from `offset` on."""
    for row in range(len(distances)):
        for column in span(0, distances.shape[1]):
            out[row, unsigned(offset) + column] = _exp(-gamma * distances[row, column])


@compiled
def kernel_into(out: Floats, kind: int, gamma: float, left: Floats, right: Floats) -> None:
    """The kernel between the rows of `left` and the columns of `right`."""
    distances_into(out, kind, left, right)
    flat = out.reshape(-1)
    for entry in range(len(flat)):
        flat[entry] = _exp(-gamma * flat[entry])
