"""Stratified splits that hold for classes of any size.

A class of one row cannot be both learned and tested, so that row is never held out.
"""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv
from sklearn.utils import check_scalar

from skewbench.algorithms.arrays import Ints
from skewbench.algorithms.validation import TrainingSet

NEVER_HELD_OUT = -1
Folds = list[tuple[np.ndarray, np.ndarray]]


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


def inner_folds(cv: Any, data: TrainingSet, y: Any) -> Folds:
    """Masks of the training and validation rows of each usable fold, among the kept rows.

    `cv` is what scikit-learn takes; a number gives its unshuffled stratified folds, unless a
    class is too small for them.
    """
    n_rows = len(data.labels)
    if isinstance(cv, Integral):
        check_scalar(cv, "cv", Integral, min_val=2)
        if np.bincount(data.labels).min() < int(cv):
            dealt = deal_folds(data.labels, int(cv), np.random.default_rng(0))
            masks = [(dealt != fold, dealt == fold) for fold in range(int(cv))]
        else:
            splits = check_cv(cv, data.labels, classifier=True).split(data.labels, data.labels)
            masks = [(_mask(train, n_rows), _mask(held, n_rows)) for train, held in splits]
    else:
        size = len(data.kept)
        splits = check_cv(cv, y, classifier=True).split(np.empty(size), y)
        masks = [(_mask(a, size)[data.kept], _mask(b, size)[data.kept]) for a, b in splits]
    return [(train, held) for train, held in masks if train.any() and held.any()]


def _mask(rows: Ints, size: int) -> np.ndarray:
    mask = np.zeros(size, dtype=bool)
    mask[rows] = True
    return mask
