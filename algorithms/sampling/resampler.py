"""Draws classes at any size: smaller by random under-sampling, larger by SMOTE."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from sklearn.neighbors import NearestNeighbors

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.fallback import note_fallback


class Draw(NamedTuple):
    kept: Ints  # row numbers, ascending
    synthetic: Floats
    synthetic_labels: Ints


class Resampler:
    """Resamples `rows` of X again and again, finding each class's neighbours only once.

    A synthetic row lies between a row and one of its neighbours. It takes the columns
    `categorical` whole from the nearer of the two, so they always hold a valid category.
    """

    def __init__(
        self, X: Floats, labels: Ints, rows: Ints, k_neighbors: int, categorical: ArrayLike | None
    ) -> None:
        self._X, self._k_neighbors = X, k_neighbors
        self._categorical = _column_numbers(categorical, X.shape[1])
        self._classes = np.unique(labels[rows])
        self._members = [rows[labels[rows] == label] for label in self._classes]
        self._neighbours: dict[int, Ints] = {}
        self.sizes = np.array([len(members) for members in self._members])

    def draw(self, sizes: Ints, rng: np.random.Generator) -> Draw:
        kept, origins, partners = [], [], []
        for place, (members, size) in enumerate(zip(self._members, sizes.tolist(), strict=True)):
            kept.append(rng.permutation(members)[:size] if size < len(members) else members)
            if size > len(members):
                neighbours = self._neighbours_in(place)
                picks = rng.integers(neighbours.size, size=size - len(members))
                origins.append(members[picks // neighbours.shape[1]])
                partners.append(neighbours.ravel()[picks])
        labels = np.repeat(self._classes, np.maximum(sizes - self.sizes, 0))
        synthetic = self._X[:0]
        if origins:
            synthetic = self._between(np.concatenate(origins), np.concatenate(partners), rng)
        return Draw(np.sort(np.concatenate(kept)), synthetic, labels)

    def _between(self, origins: Ints, partners: Ints, rng: np.random.Generator) -> Floats:
        start, end, share = self._X[origins], self._X[partners], rng.random((len(origins), 1))
        rows = start + share * (end - start)
        if len(columns := self._categorical):
            rows[:, columns] = np.where(share < 0.5, start[:, columns], end[:, columns])
        return rows

    def _neighbours_in(self, place: int) -> Ints:
        if place not in self._neighbours:
            members = self._members[place]
            count = min(self._k_neighbors, len(members) - 1)
            if count == 0:
                note_fallback("A class has one row, which was duplicated in place of SMOTE.")
            elif count < self._k_neighbors:
                note_fallback(f"A class has {len(members)} rows, so SMOTE used fewer neighbours.")
            nearest = _nearest(self._X[members], count) if count else np.zeros((1, 1), np.int64)
            self._neighbours[place] = members[nearest]
        return self._neighbours[place]


def _nearest(points: Floats, count: int) -> Ints:
    # A tree starts at once, but in many dimensions it loses to matrix products.
    if points.shape[1] <= 12 or len(points) <= 200:
        return KDTree(points).query(points, count + 1)[1][:, 1:]
    search = NearestNeighbors(n_neighbors=count, algorithm="brute")
    return search.fit(points - points.mean(axis=0)).kneighbors(return_distance=False)


def _column_numbers(columns: ArrayLike | None, n_features: int) -> Ints:
    if columns is None or not np.size(columns):
        return np.empty(0, np.int64)
    try:
        return np.arange(n_features)[np.asarray(columns)]
    except IndexError as error:
        raise ValueError(
            f"categorical_features must be column numbers below {n_features}, or a mask."
        ) from error
