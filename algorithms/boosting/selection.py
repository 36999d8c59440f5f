"""Choosing the round to stop at, by the ensemble's score on validation rows."""

from collections.abc import Callable

import numpy as np

from skewbench.algorithms import metrics
from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.boosting.ensemble import vote_shares
from skewbench.algorithms.boosting.loop import Round


def _counts(truth: Ints, shares: Floats) -> Ints:
    return metrics.confusion(truth, shares.argmax(axis=1), shares.shape[1])


CRITERIA: dict[str, Callable[[Ints, Floats], float]] = {
    "mauc": metrics.hand_till,
    "mmcc": lambda truth, shares: metrics.pairwise_mcc(_counts(truth, shares)),
    "mcc": lambda truth, shares: metrics.multiclass_mcc(_counts(truth, shares)),
    "gmean": lambda truth, shares: metrics.recall_gmean(_counts(truth, shares)),
}


def score_rounds(
    trials: list[list[Round]], labels: Ints, held: np.ndarray, priors: Floats, criteria: list[str]
) -> dict[str, Floats]:
    """For each criterion, the score of each [trial, round]'s ensemble on the rows `held`."""
    truth = labels[held]
    scores = np.empty((len(trials), len(trials[0]), len(criteria)))
    for trial, rounds in enumerate(trials):
        predicted = np.array([each.predicted[held] for each in rounds])
        staged = vote_shares(predicted, np.array([each.vote for each in rounds]), priors)
        scores[trial] = [[CRITERIA[name](truth, shares) for name in criteria] for shares in staged]
    return {name: scores[..., at] for at, name in enumerate(criteria)}


def best_round(scores: Floats) -> tuple[int, int]:
    """The best trial, and how many of its rounds to keep.

    A few validation rows often tie. Then the longer ensemble wins, having more to go on, and
    then the trial nearer the middle of the list.
    """
    best = np.argwhere(scores >= scores.max() - 1e-12).tolist()
    trial, last = max(best, key=lambda at: (at[1], -abs(at[0] - len(scores) // 2)))
    return trial, last + 1
