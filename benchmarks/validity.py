"""How often the verdict is wrong, and how often it finds a real lead, on invented tables."""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.simulation import Scenario, draw_rows, fresh_score, neighbour, split_scores, stump
from benchmarks.timing import heading, seconds, show, timed
from skewbench.algorithms.arrays import Floats
from skewbench.algorithms.statistics import ranks
from skewbench.algorithms.statistics.claims import (
    ALPHA,
    Claims,
    Yardstick,
    claims_over_datasets,
    claims_over_splits,
)
from skewbench.algorithms.statistics.noise import Noise
from skewbench.tasks.compare.comparison import CHANCE_LEVELS, ComparisonOptions, compare_metric

_TABLES, _OVERLAP, _SEED = 1000, 0.25, 1


def _equal(count: int, signal: float = 1.2) -> tuple[float, ...]:
    return (signal,) * count


ONE_TABLE = {
    "2 methods": Scenario(_equal(2)),
    "6 methods": Scenario(_equal(6)),
    "15 methods": Scenario(_equal(15)),
    "2 methods, hold-outs": Scenario(_equal(2), holdout=True),
    "15 methods, hold-outs": Scenario(_equal(15), holdout=True),
    "6 methods, 50 hold-outs": Scenario(_equal(6), splits=50, holdout=True),
    "2 methods, 5 rare rows, 50 splits": Scenario(_equal(2), rare=5, splits=50),
    "15 methods, 5 rare rows, hold-outs": Scenario(_equal(15), rare=5, holdout=True),
    "3 methods, 10 rare rows, hold-outs": Scenario(_equal(3), rare=10, holdout=True),
    "6 methods, 200 rare rows, 5 splits": Scenario(_equal(6), rare=200, common=800, splits=5),
    "6 methods, 10 rare groups of 5 rows": Scenario(_equal(6), rare=50, grouped=True),
    "6 methods, 20 columns each": Scenario(_equal(6), columns=20),
    "2 methods, 20 columns each, hold-outs": Scenario(_equal(2), columns=20, holdout=True),
    "6 methods, pure noise": Scenario(_equal(6, 0)),
    "6 methods, G-mean": Scenario(_equal(6), metric="gmean"),
    "6 nearest neighbours, G-mean, 25 splits": Scenario(
        _equal(6), learner=neighbour, metric="gmean", splits=25
    ),
    "2 nearest neighbours, 50 splits": Scenario(_equal(2), learner=neighbour, splits=50),
    "2 stumps, G-mean": Scenario(_equal(2), learner=stump, metric="gmean"),
    "6 stumps, 60 rare rows": Scenario(_equal(6), learner=stump, rare=60),
    "2 tied ahead of 4 tied, 100 rare rows": Scenario(_equal(2, 2) + _equal(4, 0.8), rare=100),
    "1 ahead of 5 of pure noise": Scenario((2.5, *_equal(5, 0))),
}
_each = partial(Scenario, splits=2, common=120, holdout=True)
MANY_TABLES = {
    "6 data sets, 2 methods": _each(_equal(2), datasets=6),
    "10 data sets, 6 methods": _each(_equal(6), datasets=10),
    "30 data sets, 15 methods": _each(_equal(15), datasets=30),
    "15 data sets, 3 stumps, G-mean": _each(_equal(3), learner=stump, metric="gmean", datasets=15),
    "15 data sets, 2 tied ahead of 4 tied": _each(_equal(2, 2) + _equal(4, 0.8), datasets=15),
    "20 data sets, 3 tied ahead of 3": _each((*_equal(3, 2), 1.5, 1, 0.5), datasets=20),
    "30 data sets, 2 tied ahead of 8 tied": _each(_equal(2, 2) + _equal(8, 0.8), datasets=30),
}
CLEAR_LEADS = {
    "2 methods, 15 rare rows": Scenario((2.8, 1), rare=15),
    "6 methods": Scenario((2.7, *_equal(5, 1))),
    "6 methods, G-mean": Scenario((3, *_equal(5, 1)), metric="gmean"),
    "15 methods, 100 rare rows": Scenario((2, *_equal(14, 1)), rare=100),
    "6 methods, a slighter lead": Scenario((2.3, *_equal(5, 1))),
    "6 methods, 50 splits": Scenario((2.7, *_equal(5, 1)), splits=50),
}
LEADS_OVER_DATASETS = {
    "each 0.015 behind the one before": -0.015 * np.arange(6),
    "all five 0.015 behind": -0.015 * (np.arange(6) > 0),
}


class Rates(NamedTuple):
    """Shares of the simulated comparisons."""

    run: float
    compare: float  # from the scores alone
    papers: float  # by Hochberg's test against whichever method leads
    covered: float = np.nan  # the winner's interval holds its score on new rows


def _streams(name: str, count: int) -> Iterator[np.random.Generator]:
    key = zlib.crc32(name.encode())
    return (np.random.default_rng([_SEED, key, each]) for each in range(count))


def judged(scenario: Scenario, table: Floats, units: list[int]) -> tuple[Claims, Noise]:
    """Without `units`, as by `compare`, which knows nothing of the rows or how they were split."""
    noise = Noise.over_splits(table, _OVERLAP, units, scenario.holdout and bool(units))
    chance = CHANCE_LEVELS.get(scenario.metric)
    yardstick = None if chance is None else Yardstick(table, chance)
    return claims_over_splits(table, noise, yardstick), noise


def _beaten_by_papers_test(table: Floats) -> np.ndarray:
    noise = Noise(1 / len(table) + _OVERLAP, len(table) - 1)
    return ranks.hochberg(noise.p(table[:, :1] - table[:, 1:])) < ALPHA


def _is_false(beats: np.ndarray, signals: Floats) -> bool:
    """`beats` is [better, worse], and may have rows for only the first methods."""
    return bool((beats & (signals[: len(beats), None] <= signals)).any())


def _by_mean(table: Floats, scenario: Scenario) -> tuple[Floats, Floats, int]:
    order = np.argsort(-table.mean(axis=0), kind="stable")
    return table[:, order], np.array(scenario.signals)[order], int(order[0])


def _by_rank(table: Floats) -> np.ndarray:
    return np.lexsort([-table.mean(axis=0), ranks.midranks(table).mean(axis=0)])


def false_claims_on_one_table(name: str, count: int) -> Rates:
    scenario, outcomes = ONE_TABLE[name], []
    for rng in _streams(name, count):
        rows = draw_rows(scenario, scenario.units, rng)
        table, signals, winner = _by_mean(split_scores(scenario, rows, rng), scenario)
        claims, noise = judged(scenario, table, scenario.units)
        low, high = noise.intervals(table, claims.peers)
        papers = np.append(False, _beaten_by_papers_test(table))[None]
        made = claims.beats, judged(scenario, table, [])[0].beats, papers
        covered = low[0] <= fresh_score(scenario, rows, winner, rng) <= high[0]
        outcomes.append([*(_is_false(beats, signals) for beats in made), covered])
    return Rates(*np.mean(outcomes, axis=0))


def false_claims_on_many_tables(name: str, count: int) -> float:
    """A run and `compare` see the same here: a mean score for each data set."""
    scenario, outcomes = MANY_TABLES[name], []
    for rng in _streams(name, count):
        tables = (draw_rows(scenario, scenario.units, rng) for _ in range(scenario.datasets))
        table = np.array([split_scores(scenario, rows, rng).mean(axis=0) for rows in tables])
        order = _by_rank(table)
        beats = claims_over_datasets(table[:, order]).beats
        outcomes.append(_is_false(beats, np.array(scenario.signals)[order]))
    return float(np.mean(outcomes))


def leads_found_on_one_table(name: str, count: int) -> Rates:
    """The papers' test is given the same rows, in as many hold-outs."""
    scenario, outcomes = CLEAR_LEADS[name], []
    for rng in _streams(f"lead: {name}", count):
        rows = draw_rows(scenario, scenario.units, rng)
        table, _, winner = _by_mean(split_scores(scenario, rows, rng), scenario)
        found = [judged(scenario, table, units)[0].lead_is_real for units in (scenario.units, [])]
        held = split_scores(replace(scenario, holdout=True), rows, rng)
        held, _, their_winner = _by_mean(held, scenario)
        papers = their_winner == 0 and _beaten_by_papers_test(held).all()
        outcomes.append([*(each and winner == 0 for each in found), papers])
    return Rates(*np.mean(outcomes, axis=0))


def leads_found_on_many_tables(name: str, count: int) -> float:
    outcomes = []
    for rng in _streams(name, count):
        table = LEADS_OVER_DATASETS[name] + rng.normal(0, 0.01, (15, 6))
        order = _by_rank(table)
        outcomes.append(order[0] == 0 and claims_over_datasets(table[:, order]).lead_is_real)
    return float(np.mean(outcomes))


def validity() -> None:
    columns = "A run", "`compare`", "The papers' test"
    heading("Comparisons with a false claim", "Setting", *columns, "Interval covers")
    rates = []
    for name in ONE_TABLE:
        rates.append(false_claims_on_one_table(name, _TABLES))
        show(name, *(f"{rate:.1%}" for rate in rates[-1]))
    for name in MANY_TABLES:
        rate = false_claims_on_many_tables(name, _TABLES)
        rates.append(Rates(rate, rate, np.nan))
        show(name, f"{rate:.1%}", f"{rate:.1%}", "", "")
    show("Mean", *(f"{rate:.1%}" for rate in np.nanmean(rates, axis=0)))
    heading("A true lead is called real, on one table", "Setting", *columns)
    for name in CLEAR_LEADS:
        show(name, *(f"{rate:.1%}" for rate in leads_found_on_one_table(name, _TABLES)[:3]))
    heading("On 15 data sets, with 6 methods and noise of 0.01", "The other methods", "Real")
    for name in LEADS_OVER_DATASETS:
        show(name, f"{leads_found_on_many_tables(name, _TABLES):.1%}")


def tied_scores() -> None:
    heading("Comparing 20 methods on 10 metrics", "Data sets", "Unrounded", "Two decimals", "Ratio")
    for count in (13, 40):
        names = [[f"{kind}{n}" for n in range(size)] for kind, size in (("d", count), ("m", 20))]
        keys = pd.MultiIndex.from_product([*names, list("abcdefghij")])
        scores = keys.to_frame(index=False, name=["dataset", "method", "metric"]).assign(
            split=0, score=np.random.default_rng(0).normal(0.8, 0.03, len(keys))
        )
        plain, rounded = (
            timed(partial(_compare_all, each))[0] for each in (scores, scores.round(2))
        )
        show(count, seconds(plain), seconds(rounded), f"{rounded / plain:.2f}x")


def _compare_all(scores: pd.DataFrame) -> None:
    for metric in scores["metric"].unique():
        compare_metric(scores, metric, list(scores["method"].unique()), True, ComparisonOptions())
