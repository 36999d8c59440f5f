"""The boosting loop that every resampling booster shares (Algorithm 3 of the WHMBoost paper).

For two classes it is Algorithm 2 as well: that one's votes are half these, and its weights,
once normalised, are the same.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.boosting.learners import Learner, RoundSVM
from skewbench.algorithms.boosting.tree import Tree
from skewbench.algorithms.compiled import compiled
from skewbench.algorithms.sampling.resampler import Resampler
from skewbench.algorithms.sampling.sizes import Plan

ChooseLearner = Callable[[int, np.random.Generator], Learner]
_ROUNDING = 1e-12
_STREAM_GAP = 3**61  # a power of two would leave the states' low bits alike
_LEAST_WEIGHT = 1e-24  # a weight that underflowed would drop its row from the round


class Round(NamedTuple):
    model: Tree | RoundSVM
    predicted: Ints  # for every row, those of weight 0 included
    error: float
    vote: float


def samme_vote(error: float, n_classes: int, n_rows: int) -> float:
    """Eq. 4, or 0 for a round no better than chance.

    The error counts as at least half a row, so that one perfect round cannot outvote all others.
    """
    if error >= 1 - 1 / n_classes - _ROUNDING:
        return 0.0
    error = max(error, 1 / (2 * n_rows))
    return math.log((1 - error) / error) + math.log(n_classes - 1)


@compiled
def _drawn_weights(weights: Floats, kept: Ints, size: int, of_synthetic: float) -> Floats:
    drawn = np.zeros(size)
    for row in kept:
        drawn[row] = max(weights[row], _LEAST_WEIGHT)
    for row in range(len(weights), size):
        drawn[row] = of_synthetic
    return drawn


@dataclass
class Booster:
    """Boosts the rows that have weight.

    A round depends only on the seed and on which learners the rounds so far used. Runs that begin
    with the same learners, as those of neighbouring SVM shares do, therefore share those rounds.
    """

    labels: Ints
    sample_weight: Floats
    resampler: Resampler
    plan: Plan
    seed: int
    _known: dict[tuple[Learner, ...], Round] = field(default_factory=dict)

    def run(self, choose_learner: ChooseLearner, n_rounds: int) -> list[Round]:
        weights = initial = self.sample_weight / self.sample_weight.sum()
        history: tuple[Learner, ...] = ()
        rounds, stream = [], np.random.PCG64DXSM(self.seed)
        rng, start = np.random.Generator(stream), stream.state
        for number in range(n_rounds):
            # A stream for each round, so that a refit on more rows picks the same learners.
            stream.state = start
            stream.advance(number * _STREAM_GAP)
            history += (choose_learner(number, rng),)
            if history not in self._known:
                self._known[history] = self._fit_round(history[-1], weights, rng)
            rounds.append(latest := self._known[history])
            weights = weights * np.exp(self._exponents(latest))
            weights = weights / weights.sum() if latest.vote else initial
        return rounds

    def _exponents(self, latest: Round) -> Floats:
        """Eq. 10."""
        return latest.vote * (latest.predicted != self.labels)

    def _fit_round(self, learner: Learner, weights: Floats, rng: np.random.Generator) -> Round:
        labels, sizes = self.labels, self.resampler.sizes
        draw = self.resampler.draw(self.plan(sizes, rng), rng)
        n_rows = sum(sizes.tolist())
        drawn_labels = np.concatenate([labels, draw.synthetic_labels])
        drawn_weights = _drawn_weights(weights, draw.kept, len(drawn_labels), 1 / n_rows)
        model, predicted = learner.fit(draw.synthetic, drawn_labels, drawn_weights, rng)
        error = float(weights @ (predicted != labels))
        return Round(model, predicted, error, samme_vote(error, len(sizes), n_rows))
