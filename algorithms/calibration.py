"""Making any method's probabilities mean what they say, from its held-out predictions.

A class's new log probability is, but for a constant, its offset plus a weighted sum of three
rising functions of its old probability. No weight is negative, so two classes keep their ranking.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from skewbench.algorithms.arrays import Floats, Ints

_PULL_ON_WEIGHTS, _PULL_ON_OFFSETS = 0.1, 0.01  # toward no change, in rows
_LEAST_WEIGHT = 1e-3
_SUM_TOLERANCE = 0.1
_MOST_CELLS = 200_000


def _terms(probabilities: Floats) -> Floats:
    """[term, row, class]. The last two suit shares of votes, in which 0 is no certainty."""
    return np.stack(
        [np.log(probabilities + 1e-12), np.log(probabilities + 0.02), 4 * probabilities]
    )


@dataclass
class Calibration:
    weights: Floats  # [term, class]
    offsets: Floats

    @classmethod
    def fit(cls, probabilities: Floats, truth: Ints) -> Self:
        """The simplest that Akaike's criterion allows: no change, offsets alone, or all."""
        n_classes = probabilities.shape[1]
        rows, counts = _thinned(truth, max(100, _MOST_CELLS // n_classes**2))
        terms, is_true = _terms(probabilities[rows]), np.eye(n_classes)[truth[rows]]
        unchanged = np.outer([1, 0, 0, 0], np.ones(n_classes))
        pull = np.array([_PULL_ON_WEIGHTS] * 3 + [_PULL_ON_OFFSETS])[:, None]

        def loss(flat: Floats) -> tuple[float, Floats]:
            point = flat.reshape(unchanged.shape)
            logs = log_softmax(np.einsum("trc,tc->rc", terms, point[:3]) + point[3], axis=1)
            errors, moved = (np.exp(logs) - is_true) * counts[:, None], point - unchanged
            slopes = np.vstack([np.einsum("trc,rc->tc", terms, errors), errors.sum(axis=0)])
            value = (pull * moved**2).sum() / 2 - counts @ (logs * is_true).sum(axis=1)
            return value, (slopes + pull * moved).ravel()

        best, free = unchanged.ravel(), (-np.inf, np.inf)
        least = loss(best)[0]
        for n_free, bounds in [
            (n_classes - 1, [(1, 1), (0, 0), (0, 0), free]),
            (4 * n_classes - 1, [(_LEAST_WEIGHT, np.inf), (0, np.inf), (0, np.inf), free]),
        ]:
            each = np.repeat(np.array(bounds), n_classes, axis=0)
            found = minimize(loss, best, jac=True, method="L-BFGS-B", bounds=each, tol=1e-7)
            if found.fun + n_free < least:
                best, least = found.x, found.fun + n_free
        point = best.reshape(unchanged.shape)
        return cls(point[:3], point[3])

    def __call__(self, probabilities: Floats) -> Floats:
        logits = (_terms(probabilities) * self.weights[:, None]).sum(axis=0) + self.offsets
        return softmax(logits, axis=1)


def holds_already(own: Floats, calibrated: Floats, truth: Ints) -> bool:
    """Whether a method's own probabilities add up, and calibrating them gains too little to trust.

    The gain is held to Schwarz's criterion for a class's four parameters, on the rarest's rows.
    """
    counts, rows = np.bincount(truth, minlength=own.shape[1]), np.arange(len(truth))
    gain = (np.log(calibrated[rows, truth] + 1e-12) - np.log(own[rows, truth] + 1e-12)).sum()
    adds_up = np.allclose(own.sum(axis=0), counts, rtol=_SUM_TOLERANCE)
    return adds_up and gain < 2 * np.log(counts.clip(1).min())


def _thinned(truth: Ints, most: int) -> tuple[Ints, Floats]:
    """At most about `most` rows of each class, which then count for those left out."""
    sizes = np.bincount(truth)
    chances = np.minimum(1, most / np.maximum(sizes, 1))[truth]
    rows = np.flatnonzero(np.random.default_rng(0).random(len(truth)) < chances)
    return rows, sizes[truth[rows]] / np.bincount(truth[rows])[truth[rows]]
