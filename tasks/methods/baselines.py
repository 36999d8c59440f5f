"""Library estimators that take more than parameters to set up."""

from typing import Any

from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier


def samme() -> AdaBoostClassifier:
    return AdaBoostClassifier(DecisionTreeClassifier(max_depth=5), n_estimators=50)


def easy_ensemble() -> Any:
    from imblearn.ensemble import EasyEnsembleClassifier

    # The default stumps cannot tell more than two classes apart.
    booster = AdaBoostClassifier(DecisionTreeClassifier(max_depth=2), n_estimators=10)
    return EasyEnsembleClassifier(n_estimators=10, estimator=booster)


def xgboost() -> Any:
    from skewbench.algorithms.xg_boost import XGBoost

    # Its constructor would take any name, so parameters are set afterwards, where they are checked.
    return XGBoost()


def smote_bagging() -> Any:
    from imblearn.ensemble import BalancedBaggingClassifier

    from skewbench.algorithms.bagging import BagSMOTE

    return BalancedBaggingClassifier(DecisionTreeClassifier(), 50, sampler=BagSMOTE())


def under_bagging() -> Any:
    from imblearn.ensemble import BalancedBaggingClassifier

    # Each class is bootstrapped by itself, as a bootstrap of all rows can lose a small one.
    return BalancedBaggingClassifier(
        DecisionTreeClassifier(), 50, bootstrap=False, sampling_strategy="all", replacement=True
    )
