"""Fitting the decision to a metric: predict the class with the largest weighted probability."""

import numpy as np

from skewbench.algorithms import metrics
from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.scoring import Input, Metric, Predictions, as_metric, merit

_POWERS = np.linspace(0, 1.5, 16)
_NUDGES = np.exp(np.linspace(-2, 2, 17))
# A class gets a threshold of its own only with enough rows to tell signal from noise.
_ROWS_FOR_OWN_WEIGHT = 100


def fit_class_weights(
    truth: Ints, probabilities: Floats, metric: str | Metric, positive: int | None
) -> Floats:
    """Weights that serve `metric` on these held-out probabilities.

    A metric that ignores decisions gets the weights for balanced accuracy. The search runs along
    weight = share of the class ^ -power, and then over each large class's own weight.
    """
    metric = metric if as_metric(metric).reads is Input.COUNTS else "balanced_accuracy"
    sizes = np.bincount(truth, minlength=probabilities.shape[1])

    def best(candidates: Floats) -> Floats:
        decided = ((probabilities * weights).argmax(axis=1) for weights in candidates)
        scores = np.array(
            [_score(truth, each, probabilities, metric, positive) for each in decided]
        )
        # The score is a jagged function of the weights; a lone spike is luck.
        smooth = np.convolve(np.pad(scores, 2, mode="edge"), [1, 2, 3, 2, 1], mode="valid")
        tied = np.flatnonzero(smooth >= smooth.max() - 1e-12)
        return candidates[tied[len(tied) // 2]]

    weights = best(np.maximum(sizes, 1) ** -_POWERS[:, None])
    for label in np.flatnonzero(sizes >= _ROWS_FOR_OWN_WEIGHT):
        weights = best(weights * np.where(np.arange(len(sizes)) == label, _NUDGES[:, None], 1))
    return weights / weights.sum()


def _score(
    truth: Ints, predicted: Ints, probabilities: Floats, metric: str | Metric, positive: int | None
) -> float:
    # A trace of mean recall gives a slope where the metric is flat, as G-mean is at 0.
    counts = metrics.confusion(truth, predicted, probabilities.shape[1])
    score = merit(metric, truth, Predictions(predicted, probabilities), positive)
    return score + 1e-3 * float(metrics.recalls(counts).mean())
