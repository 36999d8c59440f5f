"""scikit-learn's histogram gradient boosting, spared its slow binning of weighted rows."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.utils.class_weight import compute_sample_weight

from skewbench.algorithms.arrays import Floats
from skewbench.algorithms.capabilities import Capabilities


def coarsened(column: Floats, weights: Floats, n_levels: int) -> Floats:
    """At most `n_levels` values: if it has more, each moves to the nearest weighted quantile."""
    is_known = ~np.isnan(column)
    known, weights = column[is_known], weights[is_known]
    if len(np.unique(known)) <= n_levels:
        return column
    shares = (np.arange(n_levels) + 0.5) / n_levels
    levels = np.unique(np.quantile(known, shares, weights=weights, method="inverted_cdf"))
    nearest = levels[np.searchsorted((levels[:-1] + levels[1:]) / 2, column)]
    return np.where(is_known, nearest, np.nan)


class HistogramBoosting(HistGradientBoostingClassifier):
    """For an array.

    With weights, scikit-learn sorts a column once for each bin, which can take longer than the
    boosting. Given few enough values it cuts halfway between them instead. That is where
    `coarsened` cuts too, so new rows need no such step.
    """

    def capabilities(self) -> Capabilities:
        return Capabilities(with_category_codes=lambda mask: {"categorical_features": mask})

    def fit(self, X: Floats, y: ArrayLike, **options: Any) -> Self:
        weights = compute_sample_weight(self.class_weight, y)
        columns = [coarsened(column, weights, self.max_bins) for column in X.T]
        return super().fit(np.column_stack(columns), y, **options)
