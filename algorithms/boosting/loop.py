"""The boosting loop that every resampling booster shares (Algorithm 3 of the WHMBoost paper).

For two classes it is Algorithm 2 as well: that one's votes are half these, and its weights,
once normalised, are the same.
"""

import math
from collections.abc import Callable, Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.boosting.learners import Learner, RoundSVM
from skewbench.algorithms.boosting.tree import Tree
from skewbench.algorithms.sampling.resampler import Resampler
from skewbench.algorithms.sampling.sizes import Plan

ChooseLearner = Callable[[int, np.random.Generator], Learner]
_ROUNDING = 1e-12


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


def boost(
    labels: Ints,
    sample_weight: Floats,
    resampler: Resampler,
    plan: Plan,
    choose_learner: ChooseLearner,
    seed: int,
) -> Iterator[Round]:
    """Rounds without end, trained on the rows that have weight."""
    n_rows, n_classes = int(resampler.sizes.sum()), len(resampler.sizes)
    weights = initial = sample_weight / sample_weight.sum()
    for number in count():
        # A stream for each round, so that a refit on more rows picks the same learners.
        rng = np.random.default_rng([seed, number])
        learner = choose_learner(number, rng)
        draw = resampler.draw(plan(resampler.sizes, rng), rng)
        drawn_weights = np.zeros(len(labels) + len(draw.synthetic))
        drawn_weights[draw.kept] = np.maximum(weights[draw.kept], _ROUNDING**2)
        drawn_weights[len(labels) :] = 1 / n_rows
        drawn_labels = np.concatenate([labels, draw.synthetic_labels])
        model, predicted = learner.fit(draw.synthetic, drawn_labels, drawn_weights, rng)

        wrong = predicted != labels
        error = float(weights @ wrong)
        vote = samme_vote(error, n_classes, n_rows)
        yield Round(model, predicted, error, vote)
        weights = np.where(wrong, weights * math.exp(vote), weights) if vote else initial  # Eq. 10
        weights = weights / weights.sum()
