"""An upper-triangular factor R, with R'R = A, that is updated as rows of A enter and leave.

R occupies the leading `size` rows and columns of its array. Every loop runs along rows.
"""

import math

import numpy as np

from skewbench.algorithms.arrays import Floats
from skewbench.algorithms.compiled import compiled, compiled_sums, span, unsigned

_TILE = 8  # rows transposed together, to read whole cache lines


@compiled
def factorise(factor: Floats, matrix: Floats) -> bool:
    """Start from A, whose lower half is in `matrix`. False if it is not positive definite."""
    try:
        lower = np.linalg.cholesky(matrix)
    except Exception:  # numba cannot name the type
        return False
    for start in range(0, len(matrix), _TILE):
        for column in range(start, len(matrix)):
            for row in span(start, min(start + _TILE, column + 1)):
                factor[row, column] = lower[column, row]
    return True


@compiled
def solve_transposed(factor: Floats, size: int, vectors: Floats) -> None:
    """Replace each row v of `vectors` by the solution z of R'z = v."""
    whole = size - size % 4
    for row in range(0, whole, 4):
        for at in range(len(vectors)):
            a = vectors[at, row] / factor[row, row]
            b = (vectors[at, row + 1] - a * factor[row, row + 1]) / factor[row + 1, row + 1]
            c = vectors[at, row + 2] - a * factor[row, row + 2] - b * factor[row + 1, row + 2]
            c /= factor[row + 2, row + 2]
            d = vectors[at, row + 3] - a * factor[row, row + 3] - b * factor[row + 1, row + 3]
            d = (d - c * factor[row + 2, row + 3]) / factor[row + 3, row + 3]
            vectors[at, row], vectors[at, row + 1] = a, b
            vectors[at, row + 2], vectors[at, row + 3] = c, d
            for column in span(row + 4, size):
                vectors[at, column] -= (a * factor[row, column] + b * factor[row + 1, column]) + (
                    c * factor[row + 2, column] + d * factor[row + 3, column]
                )
    for row in range(whole, size):
        for at in range(len(vectors)):
            solved = vectors[at, row] / factor[row, row]
            vectors[at, row] = solved
            for column in span(row + 1, size):
                vectors[at, column] -= solved * factor[row, column]


@compiled_sums
def solve(factor: Floats, size: int, vector: Floats) -> None:
    """Replace v by the solution x of Rx = v."""
    for row in range(size - 4, -1, -4):
        a = b = c = d = 0.0
        for column in span(row + 4, size):
            a += factor[row, column] * vector[column]
            b += factor[row + 1, column] * vector[column]
            c += factor[row + 2, column] * vector[column]
            d += factor[row + 3, column] * vector[column]
        d = (vector[row + 3] - d) / factor[row + 3, row + 3]
        c = (vector[row + 2] - c - d * factor[row + 2, row + 3]) / factor[row + 2, row + 2]
        b += c * factor[row + 1, row + 2] + d * factor[row + 1, row + 3]
        b = (vector[row + 1] - b) / factor[row + 1, row + 1]
        a += b * factor[row, row + 1] + c * factor[row, row + 2] + d * factor[row, row + 3]
        vector[row] = (vector[row] - a) / factor[row, row]
        vector[row + 1], vector[row + 2], vector[row + 3] = b, c, d
    for row in range(size % 4 - 1, -1, -1):
        known = 0.0
        for column in span(row + 1, size):
            known += factor[row, column] * vector[column]
        vector[row] = (vector[row] - known) / factor[row, row]


@compiled_sums
def extend(factor: Floats, size: int, new_rows: Floats) -> bool:
    """Grow A by `new_rows`, which are overwritten. False if it is then not positive definite."""
    solve_transposed(factor, size, new_rows)
    for at in range(len(new_rows)):
        column = size + at
        for row in range(size, column + 1):
            rest = new_rows[at, row]
            for earlier in span(0, row):
                rest -= new_rows[at, earlier] * new_rows[row - size, earlier]
            if row < column:
                new_rows[at, row] = rest / new_rows[row - size, row]
            elif rest > 0:
                new_rows[at, row] = math.sqrt(rest)
            else:
                return False
    for row in range(size + len(new_rows)):
        for at in range(max(0, row - size), len(new_rows)):
            factor[row, size + at] = new_rows[at, row]
    return True


@compiled
def remove(factor: Floats, size: int, gone: int, solved: Floats) -> None:
    """Take row and column `gone` out of A. The rows of `solved` stay solutions of R'z = v."""
    for row in range(gone):
        for column in span(gone, size - 1):
            factor[row, column] = factor[row, column + unsigned(1)]
    # Each Givens rotation finishes one row, and leaves the rest of the pair in `carried`.
    carried = factor[gone, :size].copy()
    for row in range(gone, size - 1):
        above, below = carried[row + 1], factor[row + 1, row + 1]
        length = math.sqrt(above * above + below * below)
        cosine, sine = above / length, below / length
        finished, beneath = factor[row], factor[row + 1]
        for column in span(row + 1, size):
            above, below = carried[column], beneath[column]
            finished[column - unsigned(1)] = cosine * above + sine * below
            carried[column] = cosine * below - sine * above
        for at in range(len(solved)):
            above, below = solved[at, row], solved[at, row + 1]
            solved[at, row] = cosine * above + sine * below
            solved[at, row + 1] = cosine * below - sine * above
