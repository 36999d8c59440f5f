"""The rows that an SVM is solved on: all of them, or a weighted sample."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.folds import Fold
from skewbench.algorithms.sampling.thinning import thin
from skewbench.algorithms.validation import TrainingSet


class SampleSize(NamedTuple):
    total: int
    least_each: int  # of a class, which matters when there are many


FINAL_FIT = SampleSize(16_000, 200)
SEARCH_JUDGED, SEARCH_SOLVED = SampleSize(8_000, 100), SampleSize(2_000, 20)


class Subset(NamedTuple):
    rows: Ints
    weights: Floats  # they add up to each class's true size, which memberships and costs rely on
    # The share of the smallest class that is left. C is multiplied by it, so that a row of that
    # class costs what it did, instead of being fitted as hard as all those that it stands for.
    share: float

    def of(self, values: np.ndarray) -> np.ndarray:
        return values if len(values) == len(self.rows) else values[self.rows]


@dataclass
class Sample:
    data: TrainingSet
    folds: list[Fold]
    share: float = 1.0  # as in `Subset`

    def subset(self, size: SampleSize | None) -> Subset:
        labels, weights = self.data.labels, self.data.weights
        if size is None:
            return Subset(np.arange(len(labels)), weights, self.share)
        rows, carried = thin(labels, weights, *size, np.random.default_rng(0))
        left = np.bincount(labels[rows]) / np.bincount(labels)
        return Subset(rows, carried, self.share * left.max())

    def thinned(self, size: SampleSize | None) -> Sample:
        data, (rows, weights, share) = self.data, self.subset(size)
        if len(rows) == len(data.labels):
            return self
        kept = np.zeros_like(data.kept)
        kept[np.flatnonzero(data.kept)[rows]] = True
        usable = [each for each in self.folds if each.train[rows].any() and each.held[rows].any()]
        few = replace(data, X=data.X[rows], labels=data.labels[rows], weights=weights, kept=kept)
        return Sample(few, [fold.among(rows) for fold in usable], share)
