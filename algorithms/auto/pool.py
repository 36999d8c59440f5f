"""Pooling the members' probabilities, and deciding from the result."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.scoring import (
    Input,
    Metric,
    Predictions,
    as_metric,
    expected_merit,
    rarer_of_two,
)

# A class counts as this many rows larger, so that one of two rows is not treated as sacred.
EXTRA_ROWS = 2.0
_DOUBT = 0.03  # no member can veto a class
_PULL_TO_TRUSTS = 0.5
_POWERS = np.linspace(0, 1.3, 14)


@dataclass
class Pool:
    """p(class) is proportional to exp(offset + sum of weight x log(member's chance + doubt))."""

    weights: Floats
    offsets: Floats
    doubts: Floats

    @classmethod
    def fit(cls, by_member: Floats, labels: Ints, trusts: Floats) -> Self:
        """From held-out `by_member` as [member, row, class], by half-balanced log loss.

        Rows count only as many as their effective number, so with a tiny class the penalty wins
        and the members stay near the proportions of their `trusts`.
        """
        n_members, _, n_classes = by_member.shape
        sizes = np.bincount(labels, minlength=n_classes) + EXTRA_ROWS
        # Less for a common class, or no row could ever be likelier to be rare than common.
        doubts = _DOUBT / n_classes * sizes.min() / sizes
        logs, truth = np.log(by_member + doubts), np.eye(n_classes)[labels]
        rarities, shares = 1 / sizes[labels], sizes[labels] ** -0.5
        shares *= rarities.sum() ** 2 / (rarities @ rarities) / shares.sum() if len(labels) else 0

        start = trusts / trusts.sum()

        def loss(point: Floats) -> tuple[float, Floats]:
            weights, offsets = point[:n_members], point[n_members:]
            fitted = log_softmax(np.tensordot(weights, logs, 1) + offsets + np.log(sizes) / 2, 1)
            errors = (np.exp(fitted) - truth) * shares[:, None]
            uneven, excess = weights - weights.sum() * start, weights.sum() - 1
            pull = _PULL_TO_TRUSTS * n_members
            value = pull * uneven @ uneven + excess**2 / 2 + offsets @ offsets
            of_penalty = 2 * pull * (uneven - uneven @ start) + excess
            of_weights = (logs * errors).sum(axis=(1, 2)) + of_penalty
            gradient = np.concatenate([of_weights, errors.sum(axis=0) + 2 * offsets])
            return value - (fitted * truth).sum(axis=1) @ shares, gradient

        point = np.concatenate([start, np.zeros(n_classes)])
        bounds = [(0, None)] * n_members + [(None, None)] * n_classes
        if len(labels):
            point = minimize(loss, point, jac=True, method="L-BFGS-B", bounds=bounds).x
        return cls(point[:n_members], point[n_members:], doubts)

    def probabilities(self, by_member: Floats, sizes: Floats) -> Floats:
        """For rows whose classes occur in the proportions `sizes`."""
        pooled = np.tensordot(self.weights, np.log(by_member + self.doubts), 1) + self.offsets
        return softmax(pooled + np.log(sizes), axis=1)


def rarity_power(metric: str | Metric, probabilities: Floats, sizes: Floats) -> float:
    """The power p for which the class with the most probability / size^p best serves `metric`.

    For recalls it is 1. Otherwise it is judged by the confusion matrix that the probabilities
    themselves expect, which is steadier than the one that a few true labels give.
    """
    aim = as_metric(metric)
    if aim.reads is not Input.COUNTS or aim.of_recalls or not len(probabilities):
        return float(aim.reads is not Input.PROBABILITIES)
    each = (Predictions((probabilities / sizes**p).argmax(axis=1), probabilities) for p in _POWERS)
    merits = [expected_merit(metric, predictions, rarer_of_two(sizes)) for predictions in each]
    return float(_POWERS[np.argmax(merits)])
