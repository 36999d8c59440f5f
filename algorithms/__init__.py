"""Estimators, samplers, metrics and statistics: arrays in and out.

Each estimator loads on first use, so that nothing waits for a library that it does not need.
"""

lazy from skewbench.algorithms.auto.classifier import AutoImbalanceClassifier
lazy from skewbench.algorithms.boosting.adacost import AdaCostClassifier
lazy from skewbench.algorithms.boosting.baselines import (
    MEBoostClassifier,
    RBBoostClassifier,
    RUSBoostClassifier,
    SMOTEBoostClassifier,
)
lazy from skewbench.algorithms.boosting.rhsboost import RHSBoostClassifier
lazy from skewbench.algorithms.boosting.self_paced import SelfPacedEnsembleClassifier
lazy from skewbench.algorithms.boosting.whmboost import BinaryWHMBoostClassifier, WHMBoostClassifier
lazy from skewbench.algorithms.sampling.samplers import (
    AdjustableRandomBalancer,
    AverageSizeBalancer,
)
lazy from skewbench.algorithms.svm.classifier import FuzzySVC
lazy from skewbench.algorithms.svm.search import FuzzySVCCV

__all__ = [
    "AdaCostClassifier",
    "AdjustableRandomBalancer",
    "AutoImbalanceClassifier",
    "AverageSizeBalancer",
    "BinaryWHMBoostClassifier",
    "FuzzySVC",
    "FuzzySVCCV",
    "MEBoostClassifier",
    "RBBoostClassifier",
    "RHSBoostClassifier",
    "RUSBoostClassifier",
    "SMOTEBoostClassifier",
    "SelfPacedEnsembleClassifier",
    "WHMBoostClassifier",
]
