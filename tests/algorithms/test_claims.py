from itertools import product

import numpy as np
import pytest
from scipy import stats

from skewbench.algorithms.statistics import paired
from skewbench.algorithms.statistics.claims import (
    Yardstick,
    claims_over_datasets,
    claims_over_splits,
)
from skewbench.algorithms.statistics.noise import Noise


def scores(count, *means, spread=0.01, seed=0):
    return np.random.default_rng(seed).normal(means, spread, (count, len(means)))


@pytest.mark.parametrize("seed", range(10))
def test_wilcoxon_with_ties_is_the_share_of_all_sign_flips(seed):
    differences = np.random.default_rng(seed).integers(-2, 5, 12) / 100
    untied = differences[differences != 0]
    ranks = stats.rankdata(np.abs(untied))
    sums = np.array(list(product([-1, 1], repeat=len(untied)))) @ ranks
    expected = (np.abs(sums) >= abs(np.sign(untied) @ ranks)).mean()
    assert paired.wilcoxon(differences) == pytest.approx(expected)


@pytest.mark.parametrize("count", [50, 51])
def test_wilcoxon_on_many_data_sets_is_scipys(count):
    differences = scores(count, 0.003)[:, 0]
    assert paired.wilcoxon(differences) == pytest.approx(stats.wilcoxon(differences).pvalue)


def test_a_method_that_wins_on_all_of_six_data_sets_leads_however_many_it_beats():
    found = claims_over_datasets(scores(6, 0.9, *[0.7] * 14))
    assert found.lead_is_real and not found.beats[1:].any()
    assert not claims_over_datasets(scores(5, 0.9, 0.7)).beats.any()


def test_two_tied_leaders_both_beat_the_rest():
    found = claims_over_datasets(scores(15, 0.9, 0.9, 0.7, 0.5))
    assert np.argwhere(found.beats).tolist() == [[0, 2], [0, 3], [1, 2], [1, 3], [2, 3]]
    assert found.peers.tolist() == [2, 2, 1, 1]


def test_splits_beyond_ten_add_no_certainty():
    few, many = (Noise.over_splits(scores(n, 0.8, 0.8), 0.25, [900, 100]) for n in (10, 500))
    assert few == many and (few.share, few.freedom) == (0.35, 9)


def test_hold_outs_are_allowed_more_noise_than_folds():
    noise = Noise.over_splits(scores(10, 0.8, 0.8), 0.25, [900, 100], are_holdouts=True)
    assert noise.share == pytest.approx(0.45)


def test_two_rare_rows_support_no_claim_however_steady_the_scores():
    table = scores(50, 0.95, 0.6, spread=1e-4)
    assert claims_over_splits(table, Noise.over_splits(table, 0.25, [900, 100])).lead_is_real
    assert claims_over_splits(table, Noise.over_splits(table, 0.25, [4998, 2])).p == [0.5]


def test_one_tiny_class_among_many_does_not_silence_the_test():
    table = scores(10, 0.95, 0.8)
    noise = Noise.over_splits(table, 0.25, [143, 77, 52, 35, 20, 5, 2, 2, 1])
    assert claims_over_splits(table, noise).lead_is_real


def test_a_method_at_chance_beats_nothing():
    table = scores(10, 0.9, 0.5, 0.3)
    found = claims_over_splits(table, Noise.over_splits(table, 0.25), Yardstick(table, 0.5))
    assert np.argwhere(found.beats).tolist() == [[0, 1], [0, 2]]


def test_an_interval_is_students_and_reaches_lower_for_a_score_that_was_picked():
    table = scores(8, 0.8).repeat(2, axis=1)
    low, high = Noise.over_datasets(8).intervals(table, np.array([1, 6]))
    assert (low[0], high[0]) == pytest.approx(
        stats.ttest_1samp(table[:, 0], 0).confidence_interval()
    )
    assert low[1] < low[0] and high[1] == high[0]
