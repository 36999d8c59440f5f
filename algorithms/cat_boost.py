"""CatBoost, which is optional."""

from typing import Any, Self

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.class_weight import compute_sample_weight

from skewbench.algorithms.arrays import Floats
from skewbench.algorithms.capabilities import Capabilities, Settings

_QUIETLY = {"thread_count": 1, "verbose": False, "allow_writing_files": False}


class CatBoost(ClassifierMixin, BaseEstimator):
    """For an array. CatBoost's own class lists no defaults, and refuses codes held as floats.

    Parameters
    ----------
    n_estimators, learning_rate, max_depth, l2_leaf_reg : CatBoost's. None leaves it the choice.
    class_weight : As in scikit-learn.
    code_columns : The columns that hold categories, as codes from 0 or NaN.
    options : Any other parameters of `CatBoostClassifier`.
    """

    def __init__(
        self,
        n_estimators: int = 100,
        learning_rate: float | None = None,
        max_depth: int | None = None,
        l2_leaf_reg: float | None = None,
        class_weight: Any = None,
        code_columns: list[int] | None = None,
        options: Settings | None = None,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.l2_leaf_reg = l2_leaf_reg
        self.class_weight = class_weight
        self.code_columns = code_columns
        self.options = options
        self.random_state = random_state

    def capabilities(self) -> Capabilities:
        return Capabilities(
            with_category_codes=lambda mask: {"code_columns": np.flatnonzero(mask).tolist()}
        )

    def fit(self, X: Floats, y: ArrayLike) -> Self:
        params = self.get_params(deep=False)
        weights = compute_sample_weight(params.pop("class_weight"), y)
        categories, options = params.pop("code_columns"), params.pop("options")
        self.model_ = CatBoostClassifier(**params | _QUIETLY | (options or {}))
        self.model_.fit(self._framed(X), y, cat_features=categories, sample_weight=weights)
        self.classes_ = self.model_.classes_
        return self

    def predict_proba(self, X: Floats) -> Floats:
        return self.model_.predict_proba(self._framed(X), thread_count=1)

    def predict(self, X: Floats) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def _framed(self, X: Floats) -> pd.DataFrame:
        """A gap among codes is a category of its own."""
        frame, coded = pd.DataFrame(X), self.code_columns or []
        return frame.fillna(dict.fromkeys(coded, -1)).astype(dict.fromkeys(coded, int))
