"""Choosing the round to stop at, by the ensemble's score on validation rows."""

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.boosting.ensemble import vote_shares
from skewbench.algorithms.boosting.loop import Round
from skewbench.algorithms.scoring import Predictions, merit, rarer_of_two

PAPER_CRITERIA = ("mauc", "mmcc", "mcc", "gmean")


def score_rounds(
    trials: list[list[Round]], labels: Ints, held: np.ndarray, priors: Floats, criteria: list[str]
) -> dict[str, Floats]:
    """For each criterion, the score of each [trial, round]'s ensemble on the rows `held`."""
    truth, positive = labels[held], rarer_of_two(priors)
    scores = np.empty((len(trials), len(trials[0]), len(criteria)))
    for trial, rounds in enumerate(trials):
        predicted = np.array([each.predicted[held] for each in rounds])
        staged = vote_shares(predicted, np.array([each.vote for each in rounds]), priors)
        for number, shares in enumerate(staged):
            predictions = Predictions(shares.argmax(axis=1), shares)
            scores[trial, number] = [merit(name, truth, predictions, positive) for name in criteria]
    return {name: scores[..., at] for at, name in enumerate(criteria)}


def best_round(scores: Floats) -> tuple[int, int]:
    """The best trial, and how many of its rounds to keep.

    A few validation rows often tie. Then the longer ensemble wins, having more to go on, and
    then the trial nearer the middle of the list.
    """
    best = np.argwhere(scores >= scores.max() - 1e-12).tolist()
    trial, last = max(best, key=lambda at: (at[1], -abs(at[0] - len(scores) // 2)))
    return trial, last + 1
