"""LightGBM, which is optional."""

import numpy as np
from lightgbm import LGBMClassifier

from skewbench.algorithms.capabilities import Capabilities


class LightGBM(LGBMClassifier):
    def capabilities(self) -> Capabilities:
        return Capabilities(
            with_category_codes=lambda mask: {"categorical_column": np.flatnonzero(mask).tolist()}
        )
