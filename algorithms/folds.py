"""Stratified splits that hold for classes of any size.

A class of one row cannot be both learned and tested, so that row is never held out.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv
from sklearn.utils import check_scalar

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.validation import TrainingSet

NEVER_HELD_OUT = -1


@dataclass(frozen=True)
class ReencodedFolds:
    """A splitter for features that were learned from labels, and so differ from fold to fold."""

    pairs: list[tuple[Ints, Ints]]
    encode: Callable[[Ints], Floats]  # every row, with only these rows' labels learned from

    def split(self, X: Any = None, y: Any = None, groups: Any = None) -> Iterator[Any]:
        return iter(self.pairs)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return len(self.pairs)


@dataclass(frozen=True)
class Fold:
    """Masks of the training and held-out rows."""

    train: np.ndarray
    held: np.ndarray
    reencode: Callable[[], Floats] | None = None

    def matrix(self, shared: Floats) -> Floats:
        return self.reencode() if self.reencode else shared

    def among(self, rows: Ints) -> Fold:
        own = self.reencode()[rows] if self.reencode else None
        return Fold(self.train[rows], self.held[rows], None if own is None else lambda: own)


def by_matrix(folds: list[Fold], shared: Floats) -> Iterator[tuple[Floats, list[Fold]]]:
    """Each matrix with the folds that use it, so that its kernel is computed once for them all."""
    if any(fold.reencode for fold in folds):
        return ((fold.matrix(shared), [fold]) for fold in folds)
    return iter([(shared, folds)])


def deal_folds(labels: Ints, n_folds: int, rng: np.random.Generator) -> Ints:
    """Each row's fold: the shuffled rows of each class in turn are dealt out like cards."""
    shuffled = rng.permutation(np.flatnonzero(np.bincount(labels)[labels] > 1))
    folds = np.full(len(labels), NEVER_HELD_OUT)
    folds[shuffled[np.argsort(labels[shuffled], kind="stable")]] = (
        np.arange(len(shuffled)) % n_folds
    )
    return folds


def hold_out(labels: Ints, share: float, rng: np.random.Generator) -> np.ndarray:
    """A mask of `share` of each class, with at least one row of it on either side."""
    held = np.zeros(len(labels), dtype=bool)
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        count = min(max(round(share * len(rows)), 1), len(rows) - 1)
        held[rng.choice(rows, count, replace=False)] = True
    return held


def inner_folds(cv: Any, data: TrainingSet, y: Any) -> list[Fold]:
    """The usable folds, among the kept rows.

    `cv` is what scikit-learn takes; a number gives its unshuffled stratified folds, unless a
    class is too small for them.
    """
    n_rows, size = len(data.labels), len(data.kept)

    def reencoded(train: Ints) -> Floats:
        return cv.encode(train)[data.kept]

    if isinstance(cv, Integral):
        check_scalar(cv, "cv", Integral, min_val=2)
        if np.bincount(data.labels).min() < int(cv):
            dealt = deal_folds(data.labels, int(cv), np.random.default_rng(0))
            folds = [Fold(dealt != fold, dealt == fold) for fold in range(int(cv))]
        else:
            splits = check_cv(cv, data.labels, classifier=True).split(data.labels, data.labels)
            folds = [Fold(_mask(train, n_rows), _mask(held, n_rows)) for train, held in splits]
    else:
        folds = [
            Fold(
                _mask(train, size)[data.kept],
                _mask(held, size)[data.kept],
                partial(reencoded, train) if isinstance(cv, ReencodedFolds) else None,
            )
            for train, held in check_cv(cv, y, classifier=True).split(np.empty(size), y)
        ]
    return [fold for fold in folds if fold.train.any() and fold.held.any()]


def _mask(rows: Ints, size: int) -> np.ndarray:
    mask = np.zeros(size, dtype=bool)
    mask[rows] = True
    return mask
