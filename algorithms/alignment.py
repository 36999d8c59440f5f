"""Putting two fits of one method on one scale.

A calibration and a threshold are learned from the trials' models, and applied to the refit. But
each fit has a scale of its own: a booster's 0.6 may be another's 0.5. What two fits make of their
own training rows shows how their scales correspond, by the quantiles within each class.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, softmax

from skewbench.algorithms.arrays import Floats, Ints

_SAMPLE_ROWS, _QUANTILES = 5000, 21
_LEAST_BEYOND = 10  # rows past the outermost quantile
_LEAST_SLOPE = 0.01  # so that no two scores become one


def sampled_rows(labels: Ints) -> np.ndarray:
    """A mask over a whole table, so that all its fits are measured on mostly the same rows."""
    sizes = np.bincount(labels)
    return np.random.default_rng(0).random(len(labels)) < _SAMPLE_ROWS / len(sizes) / sizes[labels]


def scale_of(probabilities: Floats, truth: Ints, sizes: Ints) -> Floats:
    """[class, knot]: quantiles of a class's log odds among its own rows, and among the others.

    `sizes` are the classes' in the table's whole sample. A class that has no rows here gets NaN.
    """
    scale = np.full((len(sizes), 2 * _QUANTILES), np.nan)
    for label, size in enumerate(sizes):
        odds, is_own = log_odds(probabilities[:, label]), truth == label
        if is_own.any() and not is_own.all():
            own = np.quantile(odds[is_own], _shares(size))
            others = np.quantile(odds[~is_own], _shares(sizes.sum() - size))
            scale[label] = np.sort(np.concatenate([own, others]))
    return scale


def common_scale(scales: list[Floats]) -> Floats:
    return np.ma.masked_invalid(scales).mean(axis=0).filled(np.nan)


@dataclass
class Alignment:
    """From a fit's own scale to the common one."""

    own: Floats
    common: Floats

    def __call__(self, probabilities: Floats) -> Floats:
        odds = log_odds(probabilities)
        for label in np.flatnonzero(np.isfinite(self.own + self.common).all(axis=1)):
            knots, places = np.unique(self.own[label], return_inverse=True)
            targets = np.bincount(places, self.common[label]) / np.bincount(places)
            odds[:, label] += (1 - _LEAST_SLOPE) * np.interp(odds[:, label], knots, targets - knots)
        return softmax(log_expit(odds), axis=1)


def _shares(n_rows: int) -> Floats:
    """Dense in both tails, as far out as there are rows to tell."""
    return expit(np.linspace(-1, 1, _QUANTILES) * np.log(max(n_rows / _LEAST_BEYOND, 2)))


def log_odds(chances: Floats) -> Floats:
    return np.log(chances + 1e-12) - np.log(1 - chances + 1e-12)
