"""Which method beats which. Tables are [split or data set, method], the leader first.

The leader beats all the rest if it passes the test against each at 0.05. That one claim needs no
correction, since every test must pass (Hung and Fithian, 2019). If it holds, the next method is
tried against those below it in the same way. From the first that fails, claims need Holm's
correction for all the pairs that remain.
"""

from typing import NamedTuple

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.statistics.noise import Noise
from skewbench.algorithms.statistics.paired import signed_rank_tests
from skewbench.algorithms.statistics.ranks import holm

ALPHA = 0.05
# The corrected t-test is only approximate, and least exact in the far tail that Holm's reaches.
SPLITS_ALPHA = 0.02
# A near tie at the top has used up ALPHA, so claims among the beaten may add only this much.
BEATEN_ALPHA = 0.01


class Claims(NamedTuple):
    beats: np.ndarray  # [better, worse]
    p: Floats  # of each pair alone, in the order of `pair_differences`
    peers: Ints  # for each method, how many the tests cannot tell from it, itself included
    above_chance: np.ndarray | None

    @property
    def lead_is_real(self) -> bool:
        return len(self.beats) > 1 and bool(self.beats[0, 1:].all())


class Yardstick(NamedTuple):
    """The methods' scores on a metric for which it is known what guessing scores."""

    table: Floats
    chance: float


def pair_differences(table: Floats) -> Floats:
    """A column for each pair, in the order of `itertools.combinations`."""
    first, second = np.triu_indices(table.shape[1], 1)
    return table[:, first] - table[:, second]


def claims_over_datasets(table: Floats, yardstick: Yardstick | None = None) -> Claims:
    """By Wilcoxon's test, which does not depend on what other methods are present."""
    p, direction = signed_rank_tests(pair_differences(table))
    beats = _step_down(table.shape[1], p, direction, ALPHA)
    return _with_chance(beats, p, Noise.over_datasets(len(table)), yardstick)


def claims_over_splits(table: Floats, noise: Noise, yardstick: Yardstick | None = None) -> Claims:
    """By the corrected t-test. A method that may be no better than chance beats nothing.

    Where there is nothing to learn, a table's accidents favour one method on every split, and
    the test takes that for a lead.
    """
    differences = pair_differences(table)
    p = noise.p(differences)
    beats = _step_down(table.shape[1], p, np.sign(differences.mean(axis=0)), SPLITS_ALPHA)
    found = _with_chance(beats, p, noise, yardstick)
    if found.above_chance is None:
        return found
    return found._replace(beats=beats & found.above_chance[:, None])


def _with_chance(beats: np.ndarray, p: Floats, noise: Noise, yardstick: Yardstick | None) -> Claims:
    peers = (~(beats | beats.T)).sum(axis=1)
    if yardstick is None:
        return Claims(beats, p, peers, None)
    return Claims(beats, p, peers, noise.intervals(yardstick.table, peers)[0] > yardstick.chance)


def _step_down(count: int, p: Floats, direction: Floats, family_alpha: float) -> np.ndarray:
    first, second = np.triu_indices(count, 1)
    is_in_doubt = (p >= ALPHA) | (direction <= 0)
    remains = first >= first[is_in_doubt].min(initial=count)
    adjusted = np.zeros(len(p))
    adjusted[remains] = holm(p[remains])
    better, worse = np.where(direction > 0, [first, second], [second, first])
    passes = adjusted < family_alpha
    is_beaten = np.isin(better, worse[passes & remains])
    passes &= ~is_beaten | (adjusted < BEATEN_ALPHA)
    beats = np.zeros((count, count), dtype=bool)
    beats[better[passes], worse[passes]] = True
    return beats
