"""Draws classes at any size: smaller by random under-sampling, larger by SMOTE."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.compiled import compiled
from skewbench.algorithms.fallback import note_fallback
from skewbench.algorithms.threads import map_rows

_PAIRED_CELLS = 2 * 10**9  # compared in one search for neighbours, during which Ctrl-C waits


class Draw(NamedTuple):
    kept: Ints  # row numbers
    synthetic: Floats
    synthetic_labels: Ints


class Resampler:
    """Resamples `rows` of X again and again, finding each class's neighbours only once.

    A synthetic row lies between a row and one of its neighbours. It takes the columns
    `categorical` whole from the nearer of the two, so they always hold a valid category.
    A class of more than `neighbourhood` rows is dealt into parts of at most that size, and
    neighbours are found within each, at a cost that grows only as the rows do.
    """

    def __init__(
        self,
        X: Floats,
        labels: Ints,
        rows: Ints,
        k_neighbors: int,
        categorical: ArrayLike | None,
        neighbourhood: int | None = None,
    ) -> None:
        self._neighbourhood = max(neighbourhood or len(rows), 2 * k_neighbors + 2)
        self._X, self._k_neighbors = np.require(X, requirements=["C", "W"]), k_neighbors
        self._is_categorical = column_mask(categorical, X.shape[1])
        self._labels, self._members = labels, rows[np.argsort(labels[rows], kind="stable")]
        self.sizes = np.unique(labels[rows], return_counts=True)[1]
        self._starts = np.cumsum(self.sizes) - self.sizes
        self._n_neighbours = np.zeros_like(self.sizes)  # 0 until a class first has to grow
        self._neighbours = np.empty((len(rows), min(k_neighbors, int(self.sizes.max()))), np.int64)

    def draw(self, sizes: Ints, rng: np.random.Generator) -> Draw:
        changes = (sizes - self.sizes).tolist()
        for place, change in enumerate(changes):
            if change > 0 and not self._n_neighbours[place]:
                self._find_neighbours(place)
        draws = rng.random((sum(map(abs, changes)), 2))
        classes = self._starts, self.sizes, self._n_neighbours
        kept, ends, shares = _pick(self._members, self._neighbours, classes, sizes, draws)
        synthetic = _between(self._X, ends, shares, self._is_categorical)
        return Draw(kept, synthetic, self._labels[ends[0]])

    def _find_neighbours(self, place: int) -> None:
        own = slice(self._starts[place], self._starts[place] + self.sizes[place])
        members = self._members[own]
        count = min(self._k_neighbors, len(members) - 1)
        if count == 0:
            note_fallback("A class has one row, which was duplicated in place of SMOTE.")
        elif count < self._k_neighbors:
            note_fallback(f"A class has {len(members)} rows, so SMOTE used fewer neighbours.")
        self._n_neighbours[place] = width = max(count, 1)
        n_parts = math.ceil(len(members) / self._neighbourhood)
        for first in range(n_parts):
            part = members[first::n_parts]
            nearest = _nearest(self._X[part], count) if count else np.zeros((1, 1), np.int64)
            self._neighbours[own][first::n_parts, :width] = part[nearest]


@compiled
def _pick(
    members: Ints, neighbours: Ints, classes: tuple[Ints, Ints, Ints], wanted: Ints, draws: Floats
) -> tuple[Ints, Ints, Floats]:
    """The rows kept; and for each new row, the two that it lies between and how far along."""
    starts, sizes, n_neighbours = classes
    kept, ends = np.empty_like(members), np.empty((2, len(draws)), np.int64)
    shares, n_kept, n_new, n_drawn = np.empty(len(draws)), 0, 0, 0
    for place, start in enumerate(starts):
        size = sizes[place]
        for at in range(size):
            kept[n_kept + at] = members[start + at]
        for draw in range(n_drawn, n_drawn + abs(wanted[place] - size)):
            at = int(draws[draw, 0] * size)
            if wanted[place] < size:
                size -= 1
                kept[n_kept + at] = kept[n_kept + size]
            else:
                # The draw's whole part picks the neighbour, and the rest is a draw in its turn.
                neighbour, shares[n_new] = divmod(draws[draw, 1] * n_neighbours[place], 1)
                ends[0, n_new] = members[start + at]
                ends[1, n_new] = neighbours[start + at, int(neighbour)]
                n_new += 1
            n_drawn += 1
        n_kept += size
    return kept[:n_kept], ends[:, :n_new], shares[:n_new]


@compiled
def _between(X: Floats, ends: Ints, shares: Floats, is_categorical: np.ndarray) -> Floats:
    rows = np.empty((len(shares), X.shape[1]))
    for row, share in enumerate(shares):
        for feature in range(X.shape[1]):
            start, end = X[ends[0, row], feature], X[ends[1, row], feature]
            nearer = start if share < 0.5 else end
            rows[row, feature] = (
                nearer if is_categorical[feature] else start + share * (end - start)
            )
    return rows


def _nearest(points: Floats, count: int) -> Ints:
    """The nearest of all is left out, being the point itself or a copy of it."""
    if len(points) <= 64:
        return cdist(points, points, "sqeuclidean").argsort(axis=1, kind="stable")[:, 1 : count + 1]
    # A tree starts at once, but in many dimensions it loses to matrix products.
    if points.shape[1] <= 12 or len(points) <= 200:
        query = partial(KDTree(points).query, k=count + 1)
    else:
        points = points - points.mean(axis=0)
        query = NearestNeighbors(n_neighbors=count + 1, algorithm="brute").fit(points).kneighbors
    size = max(1, _PAIRED_CELLS // points.size)
    return map_rows(lambda some: query(some)[1][:, 1:], points, 1, size)


def column_mask(columns: ArrayLike | None, n_features: int) -> np.ndarray:
    mask = np.zeros(n_features, dtype=bool)
    try:
        if columns is not None and np.size(columns):
            mask[np.asarray(columns)] = True
    except IndexError as error:
        raise ValueError(
            f"categorical_features must be column numbers below {n_features}, or a mask."
        ) from error
    return mask
