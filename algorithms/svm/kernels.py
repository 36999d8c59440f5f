"""Blocks of the Gaussian and Laplacian kernels."""

import math
from typing import Any, NamedTuple

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.compiled import compiled, inlined, span, unsigned
from skewbench.algorithms.svm.tile import (
    ABSOLUTE_DIFFERENCES,
    PRODUCT,
    SPARSE_PRODUCT,
    SQUARED_DIFFERENCES,
    TILE_ROWS,
    VECTOR_BYTES,
    kernel_tile,
)

GAUSSIAN, LAPLACIAN, PRECOMPUTED = range(3)
KINDS = {"rbf": GAUSSIAN, "laplacian": LAPLACIAN, "precomputed": PRECOMPUTED}

_SPARSE_SHARE = 0.4  # with more cells than this that are not 0, skipping the rest does not pay
# A panel of columns stays in the nearest cache while a band of rows, in the next, passes over it.
_PANEL_BYTES, _BAND_BYTES = 20_000, 120_000
# Past these exponents of a point's own square, the product's rounding would show in the kernel.
_FAR_IN_SINGLE, _FAR_IN_DOUBLE = 1e3, 1e6
_CENTRE_ROWS = 32


class Rows(NamedTuple):
    """The points that give a block of the kernel its rows, and how to compute each tile of them."""

    points: np.ndarray
    chosen: Ints
    scale: float  # from a distance to a power of two
    tiles: Ints  # [tile, its way or its number of terms]
    features: np.ndarray  # as in `kernel_tile`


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
def as_columns(points: np.ndarray, chosen: Ints) -> np.ndarray:
    """Lifted points as (-2x, 1, |x|^2), in flat strips of [feature, one vector of points]."""
    width, lanes = points.shape[1], VECTOR_BYTES // points.itemsize
    count = (len(chosen) + lanes - 1) // lanes * lanes
    room = np.empty(count * width + lanes, points.dtype)
    strips = room[(-np.int64(room.ctypes.data) % VECTOR_BYTES) // points.itemsize :]
    for column in range(count):
        row, lane = unsigned(chosen[min(column, len(chosen) - 1)]), column & (lanes - 1)
        at = (column - lane) * width + lane
        for feature in range(width - 2):
            strips[unsigned(at + feature * lanes)] = -(points[row, feature] + points[row, feature])
        strips[at + (width - 2) * lanes] = 1
        strips[at + (width - 1) * lanes] = points[row, width - 2]
    return strips


@compiled
def as_rows(kind: int, gamma: float, points: np.ndarray, chosen: Ints) -> Rows:
    width, scale = points.shape[1], -gamma / math.log(2)
    far = _FAR_IN_SINGLE if points.itemsize == 4 else _FAR_IN_DOUBLE
    tiles = np.empty(((len(chosen) + TILE_ROWS - 1) // TILE_ROWS, 2), np.int64)
    features = np.empty(len(tiles) * TILE_ROWS * width, np.uint32)
    for tile in range(len(tiles)):
        first, n_terms, is_far = tile * TILE_ROWS, 0, False
        for at in span(first, min(first + TILE_ROWS, len(chosen))):
            row, count = unsigned(chosen[at]), 0
            for feature in range(width):
                count += points[row, feature] != 0
            n_terms, is_far = max(n_terms, count), is_far | (-scale * points[row, -2] >= far)
        if kind != GAUSSIAN or is_far:
            way = SQUARED_DIFFERENCES if kind == GAUSSIAN else ABSOLUTE_DIFFERENCES
            n_terms = width - 2
        elif n_terms > _SPARSE_SHARE * width:
            way, n_terms = PRODUCT, width
        else:
            way = SPARSE_PRODUCT
            for at in range(TILE_ROWS):
                row = chosen[min(first + at, len(chosen) - 1)]
                _list_features(points, row, features, first * width + at, n_terms)
        tiles[tile, 0], tiles[tile, 1] = way, n_terms
    return Rows(points, chosen, scale, tiles, features)


@inlined
def _list_features(points: np.ndarray, row: int, features: np.ndarray, at: int, count: int) -> None:
    """Those in which the row is not 0, and then, to make up the count, one in which it is."""
    end, a_zero = at + count * TILE_ROWS, 0
    for feature in range(points.shape[1]):
        is_zero = points[unsigned(row), feature] == 0
        features[unsigned(at)] = feature
        at, a_zero = at + (0 if is_zero else TILE_ROWS), feature if is_zero else a_zero
    for rest in range(at, end, TILE_ROWS):
        features[unsigned(rest)] = a_zero


@compiled
def kernel_into(out: np.ndarray, places: Ints, rows: Rows, columns: np.ndarray, count: int) -> None:
    """Put the kernel between `rows` and `count` of `columns` at those `places` of `out`."""
    points, chosen, scale, tiles, features = rows
    n_strips = max(1, _PANEL_BYTES // (VECTOR_BYTES * points.shape[1]))
    step = n_strips * (VECTOR_BYTES // points.itemsize)
    band = max(8, _BAND_BYTES // (TILE_ROWS * points.shape[1] * points.itemsize))
    for first in range(0, len(tiles), band):
        for start in range(0, count, step):
            for at in range(first, min(first + band, len(tiles))):
                tile = at * TILE_ROWS, start, min(start + step, count), tiles[at, 0], tiles[at, 1]
                kernel_tile(out, places, points, chosen, features, columns, tile, scale)  # type: ignore[call-arg]


@compiled
def kernel_between(kind: int, gamma: float, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """As [point of `left`, point of `right`], both lifted."""
    out, places = np.empty((len(left), len(right)), left.dtype), np.arange(len(left))
    columns = as_columns(right, np.arange(len(right)))
    kernel_into(out, places, as_rows(kind, gamma, left, places), columns, len(right))
    return out
