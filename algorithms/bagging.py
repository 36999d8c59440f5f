"""What imbalanced-learn's bagging needs on classes of a few rows."""

from typing import Any

import numpy as np
from imblearn.over_sampling import SMOTE, RandomOverSampler


class BagSMOTE(SMOTE):
    """SMOTE for a bootstrap sample, which may hold few of a class's rows, or none."""

    def fit_resample(self, X: Any, y: Any, **params: Any) -> tuple[Any, Any]:
        sizes = np.unique(y, return_counts=True)[1]
        if len(sizes) == 1:
            return X, y
        count = min(self.k_neighbors, int(sizes.min()) - 1)
        sampler = SMOTE(k_neighbors=count) if count else RandomOverSampler()
        sampler.set_params(sampling_strategy=self.sampling_strategy, random_state=self.random_state)
        return sampler.fit_resample(X, y)
