"""Two methods, from the differences between their scores.

The Bayesian tests are those of Benavoli, Corani, Demsar and Zaffalon (2017).
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import stats

from skewbench.algorithms.arrays import Floats
from skewbench.algorithms.statistics.ranks import TIE, midranks

_DRAWS = 10_000
_PRIOR_STRENGTH = 0.5
_MOST_EXACT = 50  # data sets; beyond them, the signed-rank sum is as good as normal


class Effect(NamedTuple):
    mean: float
    low: float  # the 95% interval
    high: float


class Odds(NamedTuple):
    """The chances that the first is better, that both are practically equal, and the reverse."""

    better: float
    equivalent: float
    worse: float


def wins_ties_losses(differences: Floats) -> tuple[int, int, int]:
    wins, losses = int((differences > TIE).sum()), int((differences < -TIE).sum())
    return wins, len(differences) - wins - losses, losses


def wilcoxon(differences: Floats) -> float:
    """The two-sided p of the signed-rank test over data sets."""
    return float(signed_rank_tests(differences[:, None])[0][0])


def signed_rank_tests(differences: Floats) -> tuple[Floats, Floats]:
    """For each column, Wilcoxon's two-sided p and the sign that it favours.

    A difference of zero carries no evidence, and equal differences share their rank.
    """
    signed = _signed_ranks(differences)
    p = [_signed_rank_p(row[row != 0]) for row in signed]
    return np.array(p), np.sign(signed.sum(axis=1))


def rank_sums(differences: Floats) -> list[tuple[float, float]]:
    """For each column, Wilcoxon's R+ and R-."""
    return [(row.clip(0).sum(), (-row).clip(0).sum()) for row in _signed_ranks(differences)]


def _signed_ranks(differences: Floats) -> Floats:
    """A row for each column."""
    signs = (np.sign(differences) * (np.abs(differences) > TIE)).T
    ranks = midranks(-np.abs(differences.T * signs)) - (signs == 0).sum(axis=1, keepdims=True)
    return signs * ranks


def _signed_rank_p(signed_ranks: Floats) -> float:
    if len(signed_ranks) > _MOST_EXACT:
        return float(stats.wilcoxon(signed_ranks, method="asymptotic").pvalue)
    doubled = np.rint(2 * signed_ranks).astype(int)  # a shared rank may end in a half
    lesser_sum = min(doubled[doubled > 0].sum(), -doubled[doubled < 0].sum())
    return min(2 * float(_rank_sum_cdf(tuple(np.sort(np.abs(doubled)).tolist()))[lesser_sum]), 1.0)


@lru_cache(maxsize=256)
def _rank_sum_cdf(ranks: tuple[int, ...]) -> Floats:
    """Of the sum of the ranks whose coins fall heads. With ties, scipy tries every fall in turn."""
    ways = np.zeros(sum(ranks) + 1)
    ways[0] = 1
    for rank in ranks:
        ways[rank:] = ways[rank:] + ways[:-rank]
    return ways.cumsum() / 2.0 ** len(ranks)


def bayesian_signed_rank(differences: Floats, rope: float) -> Odds:
    """Over data sets: how often each outcome is the likeliest, under a Dirichlet process."""
    points = np.append(0.0, np.sort(differences))
    order = points.argsort(kind="stable")
    points, weights = points[order], _dirichlet_draws(len(differences))[order]
    below = np.vstack([np.zeros(_DRAWS), weights.cumsum(axis=0)])
    worse = np.einsum("pd,pd->d", weights, below[points.searchsorted(-2 * rope - points, "left")])
    rest = np.einsum("pd,pd->d", weights, below[points.searchsorted(2 * rope - points, "right")])
    better = 1 - rest
    likeliest = np.argmax([better, 1 - better - worse, worse], axis=0)
    return Odds(*(np.bincount(likeliest, minlength=3) / _DRAWS).tolist())


@lru_cache(maxsize=1)
def _dirichlet_draws(n_datasets: int) -> Floats:
    """[point, draw], with the prior's point first. A study's many tests share them."""
    strengths = [_PRIOR_STRENGTH, *[1] * n_datasets]
    return np.ascontiguousarray(np.random.default_rng(0).dirichlet(strengths, _DRAWS).T)


class MeanDifference:
    """Student's t for a mean difference.

    Splits of one data set share training rows. For them, `overlap` is test rows over training
    rows, and gives Nadeau and Bengio's corrected resampled t-test. For data sets it is 0.
    """

    def __init__(self, differences: Floats, overlap: float = 0.0) -> None:
        count = len(differences)
        self.mean = float(differences.mean()) if abs(differences.mean()) > TIE else 0.0
        self._freedom = count - 1
        # The floor gives equal differences a large but finite t.
        self._error = max(float(differences.std(ddof=1) * np.sqrt(1 / count + overlap)), TIE)

    @property
    def t(self) -> float:
        return self.mean / self._error

    @property
    def p(self) -> float:
        return float(2 * stats.t.sf(abs(self.t), self._freedom))

    def effect(self) -> Effect:
        half = float(stats.t.ppf(0.975, self._freedom)) * self._error
        return Effect(self.mean, self.mean - half, self.mean + half)

    def odds(self, rope: float) -> Odds:
        """The Bayesian correlated t-test."""
        worse, not_better = stats.t.cdf([-rope, rope], self._freedom, self.mean, self._error)
        return Odds(float(1 - not_better), float(not_better - worse), float(worse))


def winners_optimism(table: Floats, overlap: float) -> float:
    """By about how much the best mean of a [split, method] table owes its lead to luck.

    Noise with the means' corrected covariance is added to them, and this is the mean noise of
    whichever method then comes first.
    """
    covariance = np.atleast_2d(np.cov(table.T)) * (1 / len(table) + overlap)
    rng = np.random.default_rng(0)
    noise = rng.multivariate_normal(np.zeros(table.shape[1]), covariance, _DRAWS, method="eigh")
    noise = np.vstack([noise, -noise])
    winners = (table.mean(axis=0) + noise).argmax(axis=1)
    return max(float(noise[np.arange(len(noise)), winners].mean()), 0.0)


def unpaired_p(before: Floats, after: Floats, overlap: float) -> float:
    """Welch's test of two sets of split scores, with each variance corrected for overlap."""

    def summary(scores: Floats) -> tuple[float, float, int]:
        spread = max(scores.std(ddof=1), TIE) * np.sqrt(1 + len(scores) * overlap)
        return scores.mean(), spread, len(scores)

    test = stats.ttest_ind_from_stats(*summary(before), *summary(after), equal_var=False)
    return float(test.pvalue)
