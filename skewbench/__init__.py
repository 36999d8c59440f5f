"""Which classifier is best on imbalanced tables, and is the difference real?"""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    # On first use, so that the command line and saved models start quickly.
    if name != "evaluate":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module("skewbench.api").evaluate
