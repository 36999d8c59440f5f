"""Estimators, samplers, metrics and statistics: arrays in and out.

Each estimator loads on first use, so that nothing waits for a library that it does not need.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    # ruff: noqa: F401
    from skewbench.algorithms.auto.classifier import AutoImbalanceClassifier
    from skewbench.algorithms.boosting.adacost import AdaCostClassifier
    from skewbench.algorithms.boosting.baselines import (
        MEBoostClassifier,
        RBBoostClassifier,
        RUSBoostClassifier,
        SMOTEBoostClassifier,
    )
    from skewbench.algorithms.boosting.rhsboost import RHSBoostClassifier
    from skewbench.algorithms.boosting.self_paced import SelfPacedEnsembleClassifier
    from skewbench.algorithms.boosting.whmboost import BinaryWHMBoostClassifier, WHMBoostClassifier
    from skewbench.algorithms.sampling.samplers import AdjustableRandomBalancer, AverageSizeBalancer
    from skewbench.algorithms.svm.classifier import FuzzySVC
    from skewbench.algorithms.svm.search import FuzzySVCCV

_MODULES = {
    "AdaCostClassifier": "boosting.adacost",
    "AdjustableRandomBalancer": "sampling.samplers",
    "AutoImbalanceClassifier": "auto.classifier",
    "AverageSizeBalancer": "sampling.samplers",
    "BinaryWHMBoostClassifier": "boosting.whmboost",
    "FuzzySVC": "svm.classifier",
    "FuzzySVCCV": "svm.search",
    "MEBoostClassifier": "boosting.baselines",
    "RBBoostClassifier": "boosting.baselines",
    "RHSBoostClassifier": "boosting.rhsboost",
    "RUSBoostClassifier": "boosting.baselines",
    "SMOTEBoostClassifier": "boosting.baselines",
    "SelfPacedEnsembleClassifier": "boosting.self_paced",
    "WHMBoostClassifier": "boosting.whmboost",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
