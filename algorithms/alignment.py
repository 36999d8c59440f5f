"""Putting two fits of one method on one scale.

A calibration and a threshold are learned from the trials' models, and applied to the refit. But
each fit has a scale of its own: a booster's 0.6 may be another's 0.5. The quantiles of what two
fits make of the same probe rows show how their scales correspond.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, softmax

from skewbench.algorithms.arrays import Floats, Ints

_MOST_PROBES, _PROBES_TO_A_ROW, _BORROWED_SHARE = 2500, 5, 0.25
_QUANTILES = 21
_LEAST_BEYOND = 10  # probes past the outermost quantile
_LEAST_SLOPE = 0.01  # so that no two scores become one


def probe_rows(labels: Ints, n_columns: int) -> Ints:
    """[column, probe]: the row that each cell is taken from.

    A probe is a row with some cells from another of its class, since a forest knows its own rows
    by heart. The rarest class gives none: a threshold's alarms are mostly from the others.
    """
    rng, sizes = np.random.default_rng(0), np.bincount(labels)
    count = min(_MOST_PROBES, _PROBES_TO_A_ROW * len(labels))
    own = rng.choice(np.flatnonzero(labels != sizes.argmin()), count)
    by_class, starts = np.argsort(labels, kind="stable"), np.cumsum(sizes) - sizes
    others = by_class[starts[labels[own]] + rng.integers(sizes[labels[own]])]
    return np.where(rng.random((n_columns, count)) < _BORROWED_SHARE, others, own)


def scale_of(probabilities: Floats) -> Floats:
    """[class, knot]: quantiles of the probes' log odds, dense in both tails."""
    reach = np.log(max(len(probabilities) / _LEAST_BEYOND, 2))
    shares = expit(np.linspace(-reach, reach, _QUANTILES))
    return np.quantile(log_odds(probabilities), shares, axis=0).T


@dataclass
class Alignment:
    """From a fit's own scale to the common one."""

    own: Floats
    common: Floats

    def __call__(self, probabilities: Floats) -> Floats:
        odds = log_odds(probabilities)
        for label in range(len(self.own)):
            knots, places = np.unique(self.own[label], return_inverse=True)
            targets = np.bincount(places, self.common[label]) / np.bincount(places)
            odds[:, label] += (1 - _LEAST_SLOPE) * np.interp(odds[:, label], knots, targets - knots)
        return softmax(log_expit(odds), axis=1)


def log_odds(chances: Floats) -> Floats:
    return np.log(chances + 1e-12) - np.log(1 - chances + 1e-12)
