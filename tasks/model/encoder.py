"""The first step of every pipeline: typed columns to a matrix of numbers."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.tasks.model.encoding import Categories, CodedCategories, Measures, Words
from skewbench.tasks.records.dataset import Kind

Part = Measures | Categories | Words


class TableEncoder(TransformerMixin, BaseEstimator):
    """Fitted without labels, it gives many categories and words a column each instead.

    With `as_codes`, it numbers categories and leaves gaps, for an estimator that handles both.
    """

    def __init__(
        self, kinds: dict[str, str], use_labels: bool = True, as_codes: bool = False
    ) -> None:
        self.kinds = kinds
        self.use_labels = use_labels
        self.as_codes = as_codes

    def fit(self, frame: pd.DataFrame, y: Ints) -> Self:
        labels = y if self.use_labels else None
        categories = CodedCategories if self.as_codes else Categories
        self.parts_: list[Part] = []
        for name, kind in self.kinds.items():
            if kind == Kind.CATEGORICAL:
                self.parts_.append(categories.fit(frame[name], labels))
            elif kind == Kind.TEXT:
                self.parts_.append(Words.fit(frame[name], labels))
            else:
                self.parts_.append(Measures.fit(frame[name], keep_gaps=self.as_codes))
        return self

    def transform(self, frame: pd.DataFrame) -> Floats:
        X = np.empty((len(frame), sum(part.width for part in self.parts_)))
        for name, part, columns in self._placed():
            X[:, columns] = part.encode(frame[name])
        return X

    def fit_transform(
        self, frame: pd.DataFrame, y: Any = None, groups: Ints | None = None
    ) -> Floats:
        """Unlike `transform`, it encodes no row's category from that row's own label."""
        X = self.fit(frame, y).transform(frame)
        for name, part, columns in self._placed():
            if isinstance(part, Categories) and part.target:
                own = part.target.cross_fitted(part.places(frame[name]), y, groups)
                X[:, columns][:, -own.shape[1] :] = own
        return X

    def relearned(
        self, X: Floats, frame: pd.DataFrame, y: Ints, groups: Ints | None, train: Ints
    ) -> Floats:
        """`X` in the same columns, with all that labels taught learned again from `train` alone."""
        X, their_groups = X.copy(), None if groups is None else groups[train]
        for name, part, columns in self._placed():
            cells = frame[name]
            if isinstance(part, Words):
                X[:, columns] = part.chosen_again(cells.iloc[train], y[train]).encode(cells)
            elif isinstance(part, Categories) and part.target:
                places, own = part.places(cells), X[:, columns][:, -part.target.width :]
                own[:] = part.target.refitted(places[train], y[train]).encode(places)
                own[train] = part.target.cross_fitted(places[train], y[train], their_groups)
        return X

    @property
    def has_learned_from_labels(self) -> bool:
        return self.use_labels and any(
            isinstance(part, Words) or (isinstance(part, Categories) and part.target is not None)
            for part in self.parts_
        )

    @property
    def category_blocks(self) -> list[list[int]]:
        """The columns of the matrix that encode a category, a list for each."""
        return [
            [columns.start + at for at in block]
            for _, part, columns in self._placed()
            for block in part.blocks
        ]

    @property
    def holds_codes(self) -> list[bool]:
        """For each column of the matrix."""
        return [
            isinstance(part, CodedCategories) and at == 0
            for part in self.parts_
            for at in range(part.width)
        ]

    @property
    def places(self) -> dict[str, slice]:
        """Where each of the table's columns lies in the matrix."""
        return {name: columns for name, _, columns in self._placed()}

    def _placed(self) -> Iterator[tuple[str, Part, slice]]:
        start = 0
        for name, part in zip(self.kinds, self.parts_, strict=True):
            yield name, part, slice(start, start := start + part.width)


def snap_categories(X: Floats, y: Ints, blocks: list[list[int]]) -> tuple[Floats, Ints]:
    """Move each one-hot block that a sampler has blended to its nearest category."""
    X = X.copy()
    for block in (block for block in blocks if len(block) > 1):
        cells = X[:, block]
        is_listed = cells.max(axis=1, keepdims=True) >= 1 - cells.sum(axis=1, keepdims=True)
        X[:, block] = np.eye(len(block))[cells.argmax(axis=1)] * is_listed
    return X, y
