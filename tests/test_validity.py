"""A slice of `python -m benchmarks validity`. Its bounds allow for how few the tables are."""

import numpy as np
import pandas as pd
import pytest

from benchmarks import validity
from benchmarks.simulation import Scenario, draw_rows, split_scores
from skewbench.tasks.compare.comparison import ComparisonOptions, compare_metric
from skewbench.tasks.records.training import Splits


def test_equal_methods_are_seldom_told_apart_and_the_interval_covers():
    names = ["15 methods, hold-outs", "15 methods, 5 rare rows, hold-outs", "6 methods, pure noise"]
    rates = np.array([validity.false_claims_on_one_table(name, 80) for name in names])
    run, compare, papers, covered = rates.T
    assert max(run.mean(), compare.mean()) <= 0.05 and papers.min() > 0.1
    assert covered.min() >= 0.9


def test_equal_methods_are_seldom_told_apart_over_data_sets():
    assert validity.false_claims_on_many_tables("10 data sets, 6 methods", 100) <= 0.075


def test_true_leads_are_found():
    assert validity.leads_found_on_many_tables("each 0.015 behind the one before", 200) >= 0.85
    found = validity.leads_found_on_one_table("6 methods", 100)
    assert min(found.run, found.compare) >= 0.85 * found.papers > 0.6


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("units", [[], [300, 12]])
def test_the_simulation_makes_the_claims_that_a_comparison_publishes(seed, units):
    scenario, rng = Scenario((3, 2.5, 1, 0), rare=12), np.random.default_rng(seed)
    table = split_scores(scenario, draw_rows(scenario, scenario.units, rng), rng)
    table = table[:, np.argsort(-table.mean(axis=0))]
    long = pd.DataFrame(table, columns=list("abcd")).rename_axis("split").reset_index()
    long = long.melt("split", var_name="method", value_name="score")
    splits = {"only": Splits(digests=[], whole="", overlap=0.25, units=units)}
    long, options = long.assign(dataset="only", metric="mauc"), ComparisonOptions(splits=splits)
    found = compare_metric(long, "mauc", list("abcd"), True, options)
    claims, noise = validity.judged(scenario, table, units)
    assert found.beats == [("abcd"[a], "abcd"[b]) for a, b in np.argwhere(claims.beats)]
    assert found.intervals["a"][0] == pytest.approx(noise.intervals(table, claims.peers)[0][0])
