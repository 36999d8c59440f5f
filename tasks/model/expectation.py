"""What a model should score on new rows, going by its method's held-out predictions."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.operating_point import Goal
from skewbench.algorithms.scoring import METRICS, LabelledPredictions, Predictions

TAIL = 0.01  # the share of files like training's that fall beyond each end of an interval
_RESAMPLES = 200
_MOST_CELLS = 400_000
_MOST_ROWS = 20_000  # a larger file is given this one's interval, which is narrow enough


@dataclass
class Expectation:
    """It holds no row's features, and its order is random."""

    truth: np.ndarray  # these three in small types, since a saved model carries them
    predicted: np.ndarray
    probabilities: np.ndarray
    positive: int | None
    costs: Floats | None
    independent_share: float  # of the rarest class's rows: less than 1 with groups or copies
    watched: list[str]  # the metrics whose fall counts as decay

    @classmethod
    def of(
        cls,
        truth: Ints,
        predictions: Predictions,
        positive: int | None,
        goal: Goal | None,
        independent_share: float,
    ) -> Self:
        most = _MOST_CELLS // predictions.probabilities.shape[1]
        kept = np.random.default_rng(0).permutation(len(truth))[:most]
        return cls(
            truth[kept].astype(np.int16),
            predictions.predicted[kept].astype(np.int16),
            predictions.probabilities[kept].astype(np.float32),
            positive,
            goal.costs if goal else None,
            independent_share,
            ["mauc", "average_precision", *([goal.metric] if goal else [])],
        )

    @property
    def metrics(self) -> list[str]:
        return [name for name in METRICS if name != "cost" or self.costs is not None]

    def scores(self, truth: Ints, predictions: Predictions) -> dict[str, float]:
        labelled = LabelledPredictions(truth, predictions, self.positive, self.costs)
        return {name: METRICS[name].score(labelled) for name in self.metrics}

    def usual(self) -> dict[str, float]:
        return self._scores_of(np.arange(len(self.truth)))

    def intervals(self, n_rows: int) -> dict[str, tuple[float, float]]:
        """For a file of this many rows, drawn as training's were.

        Both that file's luck and the held-out rows' own count. A bootstrap sample of this size has
        the variance of the two together.
        """
        size = self.independent_share / (1 / n_rows + 1 / len(self.truth))
        rng, classes = np.random.default_rng(0), np.unique(self.truth)
        members = [np.flatnonzero(self.truth == label) for label in classes]
        shares = np.array([len(each) for each in members]) / len(self.truth)
        draws = []
        for counts in rng.multinomial(round(min(size, _MOST_ROWS)), shares, _RESAMPLES).clip(1):
            rows = [rng.choice(each, count) for each, count in zip(members, counts, strict=True)]
            draws.append(list(self._scores_of(np.concatenate(rows)).values()))
        lows, highs = np.quantile(draws, [TAIL, 1 - TAIL], axis=0, method="weibull").tolist()
        return dict(zip(self.metrics, zip(lows, highs, strict=True), strict=True))

    def _scores_of(self, rows: Ints) -> dict[str, float]:
        predictions = Predictions(self.predicted[rows], self.probabilities[rows].astype(float))
        return self.scores(self.truth[rows].astype(np.int64), predictions)
