"""XGBoost, which is optional."""

from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.utils.class_weight import compute_sample_weight
from xgboost import XGBClassifier

from skewbench.algorithms.capabilities import Capabilities, Settings


class XGBoost(XGBClassifier):
    """With `class_weight`, since its own `scale_pos_weight` serves only two classes."""

    def __init__(self, *, class_weight: Any = None, **params: Any) -> None:
        super().__init__(**params)
        self.class_weight = class_weight

    def capabilities(self) -> Capabilities:
        return Capabilities(with_category_codes=_feature_types)

    def get_xgb_params(self) -> Settings:
        params = super().get_xgb_params()
        return {name: each for name, each in params.items() if name != "class_weight"}

    def fit(self, X: ArrayLike, y: ArrayLike, **options: Any) -> Self:  # type: ignore[override]
        weights = compute_sample_weight(self.class_weight, y)
        return super().fit(X, y, sample_weight=weights, **options)


def _feature_types(holds_codes: list[bool]) -> Settings:
    types = ["c" if each else "q" for each in holds_codes]
    return {"enable_categorical": True, "feature_types": types}
