"""Blocks of the Gaussian and Laplacian kernels."""

import math
from typing import Any

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.compiled import compiled, inlined, span, unsigned
from skewbench.algorithms.svm.exponential import raise_two_to
from skewbench.algorithms.svm.strip_product import STRIP_BYTES, strip_product

GAUSSIAN, LAPLACIAN, PRECOMPUTED = range(3)
KINDS = {"rbf": GAUSSIAN, "laplacian": LAPLACIAN, "precomputed": PRECOMPUTED}

# Up to this many multiplications, OpenBLAS may skip repacking the matrices, a third of its time.
_SMALL_PRODUCT, _FEWEST_ROWS = 10**6, 8
_SPARSE_SHARE = 0.6  # with more cells than this that are not 0, BLAS is the quicker
_TILE_ROWS, _CACHE_LINE = 8, 64
# Past these exponents of a point's own square, the product's rounding would show in the kernel.
_FAR_IN_SINGLE, _FAR_IN_DOUBLE = 1e3, 1e6
_CENTRE_ROWS = 32


def centre_of(X: Floats) -> Floats:
    """The medians of a few rows. Unlike means, they ignore a wild cell, and leave one-hot zeros."""
    few = np.sort(X[:: 1 + len(X) // _CENTRE_ROWS], axis=0)
    return few[len(few) // 2] if len(few) else np.zeros(X.shape[1])


def lift(X: Floats, centre: Floats, scale: float = 1.0, precision: Any = np.float64) -> np.ndarray:
    """Rows as (x, |x|^2, 1), so that one matrix product gives squared distances.

    Centring keeps that product from cancelling on data far from the origin.
    """
    points = np.empty((len(X), X.shape[1] + 2), precision)
    _lift_into(points, np.subtract(X, centre, order="C"), scale)
    return points


@compiled
def _lift_into(points: np.ndarray, centred: Floats, scale: float) -> None:
    farthest = 1e15 if points.itemsize == 4 else np.inf  # so that its square is finite
    for row in range(len(points)):
        square = 0.0
        for feature in range(centred.shape[1]):
            points[row, feature] = min(max(scale * centred[row, feature], -farthest), farthest)
            square += np.float64(points[row, feature]) ** 2
        points[row, -2], points[row, -1] = square, 1


@compiled
def _terms(left: np.ndarray, scale: float) -> tuple[Ints, Ints, np.ndarray]:
    """Each row as scale * (-2x, 1, |x|^2), without its zeros: where it ends, places and factors."""
    n_features, count = left.shape[1] - 2, 0
    ends, places = np.empty(len(left) + 1, np.int64), np.empty(left.size, np.int64)
    factors = np.empty(left.size, left.dtype)
    for row in range(len(left)):
        ends[row] = count
        for feature in range(n_features):
            places[unsigned(count)] = feature
            factors[unsigned(count)] = -2 * scale * left[row, feature]
            count += left[row, feature] != 0
        places[count], factors[count] = n_features, scale
        places[count + 1], factors[count + 1] = n_features + 1, scale * left[row, n_features]
        count += 2
    ends[-1] = count
    return ends, places, factors


@compiled
def _gaussian_by_strips(
    out: np.ndarray, terms: tuple[Ints, Ints, np.ndarray], right: np.ndarray
) -> None:
    """A strip of `right` stays in the nearest cache while every row passes over it."""
    (ends, places, factors), lanes = terms, STRIP_BYTES // right.itemsize
    room = np.empty((len(right) + _TILE_ROWS + 1) * lanes, right.dtype)
    aligned = room[(_CACHE_LINE - np.int64(room.ctypes.data) % _CACHE_LINE) // right.itemsize :]
    tile, strip = aligned[: _TILE_ROWS * lanes], aligned[_TILE_ROWS * lanes :]
    for start in range(0, right.shape[1], lanes):
        width = min(lanes, right.shape[1] - start)
        for feature in range(len(right)):
            for lane in span(0, width):
                strip[unsigned(feature * lanes) + lane] = right[feature, unsigned(start) + lane]
            for lane in span(width, lanes):
                strip[unsigned(feature * lanes) + lane] = 0
        for first in range(0, len(ends) - 1, _TILE_ROWS):
            height = min(_TILE_ROWS, len(ends) - 1 - first)
            for at in range(height):
                own = ends[first + at], ends[first + at + 1]
                strip_product(tile, at, strip, places, factors, own)  # type: ignore[call-arg]
            raise_two_to(tile[: height * lanes])
            for at in range(height):
                for lane in span(0, width):
                    out[first + at, unsigned(start) + lane] = tile[unsigned(at * lanes) + lane]


@compiled
def _gaussian_by_blas(out: np.ndarray, scale: float, left: np.ndarray, right: np.ndarray) -> None:
    n_features, mirrored = left.shape[1] - 2, np.empty_like(left)
    for row in range(len(left)):
        for feature in range(n_features):
            mirrored[row, feature] = -2 * scale * left[row, feature]
        mirrored[row, n_features] = scale
        mirrored[row, n_features + 1] = scale * left[row, n_features]
    step = _SMALL_PRODUCT // max(right.size, 1)
    step = step if step >= _FEWEST_ROWS else len(left) + 1
    for start in range(0, len(left), step):
        part = out[start : start + step]
        np.dot(mirrored[start : start + step], right, part)
        raise_two_to(part.reshape(-1))


@inlined
def _is_sparse(points: np.ndarray) -> bool:
    count, n_rows = 0, min(len(points), _FEWEST_ROWS)
    for row in range(n_rows):
        for feature in range(points.shape[1]):
            count += points[row, feature] != 0
    return count <= _SPARSE_SHARE * n_rows * points.shape[1]


@compiled
def _row_by_differences(
    out: np.ndarray, kind: int, scale: float, point: np.ndarray, right: np.ndarray
) -> None:
    for column in range(len(out)):
        out[column] = 0.0
    for feature in range(len(point) - 2):
        for column in range(len(out)):
            apart = abs(point[feature] - right[feature, column])
            out[column] += scale * (apart * apart if kind == GAUSSIAN else apart)
    raise_two_to(out)


@compiled
def kernel_into(
    out: np.ndarray, kind: int, gamma: float, left: np.ndarray, right: np.ndarray
) -> None:
    """The kernel between lifted points, one in each row of `left` and each column of `right`."""
    scale = -gamma / math.log(2)
    if kind == GAUSSIAN and _is_sparse(left):
        _gaussian_by_strips(out, _terms(left, scale), right)
    elif kind == GAUSSIAN:
        _gaussian_by_blas(out, scale, left, right)
    far = _FAR_IN_SINGLE if left.itemsize == 4 else _FAR_IN_DOUBLE
    for row in range(len(left)):
        if kind != GAUSSIAN or -scale * left[row, -2] >= far:
            _row_by_differences(out[row], kind, scale, left[row], right)
