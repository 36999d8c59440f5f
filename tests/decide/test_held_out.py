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


def of_chances(distorted):
    """Its trials' scales differ a little, so aligning moves the probabilities."""
    rng = np.random.default_rng(1)
    chances = rng.beta(0.3, 4, 4000)
    truth, own = 1 * (rng.random(4000) < chances), distorted(chances)
    raw, aligned = (np.column_stack([1 - each, each]) for each in (own, own**1.05))
    rows = np.arange(4000)
    return HeldOut(rows, rows // 800, truth, Predictions(raw.argmax(axis=1), raw), aligned), raw


def test_probabilities_that_hold_already_are_left_exactly_as_they_are():
    held, raw = of_chances(lambda chances: chances)
    assert (held.finished(*held.finishing(None)).predictions.probabilities == raw).all()


def test_probabilities_that_add_up_to_a_fifth_too_much_are_not():
    held, _ = of_chances(lambda chances: 1.2 * chances)
    found = held.finished(*held.finishing(None)).predictions.probabilities
    assert abs(found[:, 1].sum() / held.truth.sum() - 1) < 0.02
