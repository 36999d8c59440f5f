"""Rank tests over many data sets (Demsar, 2006). Tables are [data set, method]."""

from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.special import gammaln

from skewbench.algorithms.arrays import Floats

# Scores closer than this differ only by the order in which they were summed.
TIE = 1e-10


class Friedman(NamedTuple):
    p: float
    iman_davenport_p: float


def midranks(table: Floats) -> Floats:
    """Ranks along each row, 1 for the best. Tied scores share their mean rank."""
    order = np.argsort(-table, axis=1)
    drops = -np.diff(np.take_along_axis(table, order, axis=1), axis=1) > TIE
    places = np.zeros(table.shape)
    np.put_along_axis(places, order[:, 1:], np.cumsum(drops, axis=1), axis=1)
    return stats.rankdata(places, axis=1)


def friedman(ranks: Floats) -> Friedman:
    """Friedman's test with ties, and Iman and Davenport's F form of it, for 3 methods or more."""
    n_sets, n_methods = ranks.shape
    if not np.ptp(ranks):
        return Friedman(1.0, 1.0)
    statistic, p = stats.friedmanchisquare(*ranks.T)
    unexplained = n_sets * (n_methods - 1) - statistic
    if unexplained < TIE:
        # F is infinite when all rankings agree; this is the exact chance that they would.
        ties = np.unique(ranks[0], return_counts=True)[1]
        log_orders = gammaln(n_methods + 1) - gammaln(ties + 1).sum()
        return Friedman(float(p), float(np.exp((1 - n_sets) * log_orders)))
    f = (n_sets - 1) * statistic / unexplained
    return Friedman(float(p), float(stats.f.sf(f, n_methods - 1, (n_methods - 1) * (n_sets - 1))))


def rank_z(gap: float, n_methods: int, n_sets: int) -> tuple[float, float]:
    """The z of a gap between two mean ranks, and its two-sided p."""
    z = gap / np.sqrt(n_methods * (n_methods + 1) / (6 * n_sets))
    return float(z), float(2 * stats.norm.sf(abs(z)))


def hochberg(p: Floats) -> Floats:
    """Step up: each scaled p is lowered to the least of those above it."""
    order, scaled = _scaled_in_order(p)
    return np.minimum.accumulate(scaled[::-1])[::-1][order.argsort()]


def holm(p: Floats) -> Floats:
    """Step down. statsmodels has it, but runs a whole garbage collection in every call."""
    order, scaled = _scaled_in_order(p)
    return np.maximum.accumulate(scaled)[order.argsort()]


def _scaled_in_order(p: Floats) -> tuple[np.ndarray, Floats]:
    order = np.argsort(p)
    return order, np.minimum(p[order] * np.arange(len(p), 0, -1), 1)


def cliques(separated: np.ndarray) -> list[tuple[int, int]]:
    """The longest runs of methods, in rank order, within which no pair is `separated`."""
    runs: list[tuple[int, int]] = []
    for first in range(len(separated)):
        last = first
        while last + 1 < len(separated) and not separated[first : last + 2, first : last + 2].any():
            last += 1
        if last > first and (not runs or last > runs[-1][1]):
            runs.append((first, last))
    return runs
