"""Where the package's public estimators are defined."""

# ruff: noqa: F401
from skewbench.algorithms.boosting.baselines import (
    MEBoostClassifier,
    RBBoostClassifier,
    RUSBoostClassifier,
    SMOTEBoostClassifier,
)
from skewbench.algorithms.boosting.self_paced import SelfPacedEnsembleClassifier
from skewbench.algorithms.boosting.whmboost import BinaryWHMBoostClassifier, WHMBoostClassifier
from skewbench.algorithms.sampling.samplers import AdjustableRandomBalancer, AverageSizeBalancer
from skewbench.algorithms.svm.classifier import FuzzySVC
from skewbench.algorithms.svm.search import FuzzySVCCV
