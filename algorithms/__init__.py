"""Estimators, samplers, metrics and statistics: arrays in and out.

Estimators load on first use, so that metrics and statistics do not wait for numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skewbench.algorithms.estimators import *  # noqa: F403

__all__ = [  # noqa: F405
    "AdjustableRandomBalancer",
    "AverageSizeBalancer",
    "BinaryWHMBoostClassifier",
    "FuzzySVC",
    "FuzzySVCCV",
    "MEBoostClassifier",
    "RBBoostClassifier",
    "RUSBoostClassifier",
    "SMOTEBoostClassifier",
    "SelfPacedEnsembleClassifier",
    "WHMBoostClassifier",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.estimators"), name)
