"""What a user wants of a model's decisions, and the rule that serves it on held-out rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.metrics import counts_by_score

# A precision over fewer alarms than this is luck.
_LEAST_ALARMS = 10


@dataclass
class OperatingPoint:
    """Flag the positive class from a probability on; or, of more classes, take the cheapest."""

    positive: int | None
    threshold: float = np.nan
    costs: Floats | None = None  # as [true class, predicted class]
    best_precision: float | None = None  # only if that falls short of the goal

    def decide(self, probabilities: Floats) -> Ints:
        if self.positive is None:
            return (probabilities @ np.asarray(self.costs)).argmin(axis=1)
        is_flagged = probabilities[:, self.positive] >= self.threshold
        return np.where(is_flagged, self.positive, 1 - self.positive)


class TradeOff(NamedTuple):
    """What is flagged at each threshold, from the highest down. Each lies between two scores."""

    thresholds: Floats
    flagged: Ints
    caught: Ints

    @classmethod
    def of(cls, scores: Floats, is_positive: np.ndarray) -> TradeOff:
        levels, flagged, caught = counts_by_score(is_positive, scores)
        return cls((levels + np.append(levels[1:], 0)) / 2, flagged, caught)


@dataclass(frozen=True)
class Goal:
    """Just one of the four is set. All but `costs` need a positive class."""

    positive: int | None
    costs: Floats | None = None
    review: float | None = None
    min_precision: float | None = None
    min_recall: float | None = None

    @property
    def metric(self) -> str:
        """What is left to be better or worse at, once the goal is met."""
        if self.costs is not None:
            return "cost"
        return "sensitivity" if self.min_recall is None else "precision"

    def operating_point(self, probabilities: Floats, truth: Ints) -> OperatingPoint:
        """From calibrated, held-out probabilities."""
        positive = self.positive
        if positive is None:
            return OperatingPoint(None, costs=self.costs)
        if self.costs is not None:
            # Where both decisions cost the same. That is far steadier than the least cost so far.
            miss, alarm = (
                self.costs[at, 1 - at] - self.costs[at, at] for at in (positive, 1 - positive)
            )
            return OperatingPoint(positive, float(alarm / (alarm + miss)), self.costs)
        curve = TradeOff.of(probabilities[:, positive], truth == positive)
        shortfall = None
        if self.review is not None:
            at = np.abs(curve.flagged / curve.flagged[-1] - self.review).argmin()
        elif self.min_recall is not None:
            at = (curve.caught >= self.min_recall * curve.caught[-1] - 1e-9).argmax()
        else:
            is_enough = curve.flagged >= min(_LEAST_ALARMS, curve.caught[-1] / 2)
            precisions = np.where(is_enough, curve.caught / curve.flagged, 0)
            if (reached := precisions >= float(self.min_precision or 0) - 1e-9).any():
                at = np.where(reached, curve.caught, -1).argmax()
            else:
                at, shortfall = precisions.argmax(), float(precisions.max())
        return OperatingPoint(positive, float(curve.thresholds[at]), best_precision=shortfall)
