"""Library estimators that take more than parameters to set up."""

from typing import Any

from sklearn.ensemble import AdaBoostClassifier, HistGradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier


def samme() -> AdaBoostClassifier:
    return AdaBoostClassifier(DecisionTreeClassifier(max_depth=5), n_estimators=50)


def easy_ensemble() -> Any:
    from imblearn.ensemble import EasyEnsembleClassifier

    # The default stumps cannot tell more than two classes apart.
    booster = AdaBoostClassifier(DecisionTreeClassifier(max_depth=2), n_estimators=10)
    return EasyEnsembleClassifier(n_estimators=10, estimator=booster)


def hist_gb() -> HistGradientBoostingClassifier:
    # Early stopping would split the rows itself, which fails on a class of one row.
    return HistGradientBoostingClassifier(class_weight="balanced", early_stopping=False)
