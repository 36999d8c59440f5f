import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from skewbench.algorithms.statistics import paired, ranks


def test_rounding_does_not_break_a_tie():
    assert ranks.midranks(np.array([[0.1 + 0.2, 0.3, 0.9, 0.1]])).tolist() == [[2.5, 2.5, 1, 4]]


def test_friedman_and_iman_davenport():
    table = np.random.default_rng(0).integers(4, size=(12, 4)) + np.arange(4) // 2
    statistic, p = stats.friedmanchisquare(*table.T)
    f = 11 * statistic / (36 - statistic)
    assert ranks.friedman(ranks.midranks(table * 1.0)) == pytest.approx((p, stats.f.sf(f, 3, 33)))
    assert ranks.friedman(np.full((5, 3), 2.0)) == (1, 1)
    assert ranks.friedman(np.tile([1.0, 2, 3], (3, 1))).iman_davenport_p == pytest.approx(1 / 36)


@pytest.mark.parametrize("seed", range(5))
def test_hochberg_and_holm_match_statsmodels(seed):
    p = (np.random.default_rng(seed).random(9) ** 3).round(2)
    np.testing.assert_allclose(ranks.hochberg(p), multipletests(p, method="simes-hochberg")[1])
    np.testing.assert_allclose(ranks.holm(p), multipletests(p, method="holm")[1])


@pytest.mark.parametrize("seed", range(20))
def test_no_bar_joins_a_separated_pair(seed):
    separated = np.triu(np.random.default_rng(seed).random((7, 7)) < 0.2, 1)
    bars = ranks.cliques(separated)
    assert not any(separated[first : last + 1, first : last + 1].any() for first, last in bars)
    for at in np.flatnonzero(~np.diagonal(separated, 1)):
        assert any(first <= at < last for first, last in bars)


def test_wilcoxon_is_scipys():
    differences = np.random.default_rng(0).normal(0.3, 1, 15)
    assert paired.wilcoxon(differences) == pytest.approx(stats.wilcoxon(differences).pvalue)
    assert paired.wilcoxon(np.zeros(9)) == 1


def test_the_corrected_t_test_by_hand():
    differences = np.array([0.01, 0.03, 0.02, 0.06])
    assert paired.MeanDifference(differences).p == pytest.approx(
        stats.ttest_1samp(differences, 0).pvalue
    )
    test = paired.MeanDifference(differences, overlap=0.25)
    assert test.t == pytest.approx(0.03 / np.sqrt((1 / 4 + 1 / 4) * 0.0014 / 3))
    assert test.odds(0).worse == pytest.approx(test.p / 2)
    assert sum(test.odds(0.01)) == pytest.approx(1)


def test_bayesian_signed_rank_matches_its_definition():
    differences, rng = (
        np.array([0.03, -0.02, 0.015, 0.0, 0.04, 0.004, -0.03, 0.02]),
        np.random.default_rng(1),
    )
    points, weights = np.append(0, differences), rng.dirichlet([0.5] + [1] * 8, 20_000)
    sums = points[:, None] + points
    regions = [sums > 0.0202, abs(sums) <= 0.0202, sums < -0.0202]
    masses = [np.einsum("si,ij,sj->s", weights, region, weights) for region in regions]
    expected = np.bincount(np.argmax(masses, axis=0)) / 20_000
    np.testing.assert_allclose(
        paired.bayesian_signed_rank(differences, 0.0101), expected, atol=0.02
    )


def test_optimism_is_the_expected_maximum_among_equals_and_nil_for_a_clear_winner():
    noise = np.random.default_rng(0).normal(size=(400, 2))
    noise -= noise.mean(axis=0)
    assert paired.winners_optimism(noise, 0) == pytest.approx(1 / np.sqrt(400 * np.pi), rel=0.1)
    assert paired.winners_optimism(noise + np.array([5, 0]), 0) == pytest.approx(0, abs=1e-9)
