import numpy as np
import pytest

from skewbench.algorithms.operating_point import Goal
from skewbench.algorithms.scoring import Predictions
from skewbench.tasks.train.held_out import HeldOut


def held_out(rows, splits, truth, seed=0):
    chances = np.random.default_rng(seed).random(len(rows))
    predictions = Predictions(1 * (chances > 0.5), np.column_stack([1 - chances, chances]))
    return HeldOut(rows, splits, truth[rows], predictions, predictions.probabilities)


def test_a_splits_own_labels_have_no_say_in_its_decisions():
    rng = np.random.default_rng(1)
    rows, splits = np.r_[np.arange(300), rng.permutation(300)], np.arange(600) // 100
    truth = 1 * (rng.random(300) < 0.2)
    flipped = np.r_[1 - truth[:100], truth[100:]]
    before, after = (
        held_out(rows, splits, each).decided(Goal(1, min_recall=0.5)).predictions.predicted
        for each in (truth, flipped)
    )
    assert (before[:100] == after[:100]).all() and (before[100:] != after[100:]).any()


def test_a_lone_split_is_served_by_its_other_half():
    truth = 1 * (np.arange(400) % 5 == 0)
    found = [held_out(np.arange(400), np.zeros(400, int), truth, seed) for seed in range(20)]
    decided = [each.decided(Goal(1, min_recall=0.5)).predictions.predicted for each in found]
    recalls = [each[truth == 1].mean() for each in decided]
    assert np.mean(recalls) == pytest.approx(0.5, abs=0.05) and np.ptp(recalls) > 0
    likeliest = found[0].predictions.probabilities[:, 1].argmax()
    assert decided[0][likeliest] == 1
