"""Which classifier is best on imbalanced tables, and is the difference real?"""

# On first use, so that the command line and saved models start quickly.
lazy from skewbench.api import evaluate

__all__ = ["evaluate"]
