"""Data sets that are cuts of one table share its rows, and so count once towards a claim."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from skewbench.cli import main
from skewbench.tasks.compare.comparison import ComparisonOptions, compare_metric
from skewbench.tasks.compare.kinship import catalogued_tables
from skewbench.tasks.study_file import load_study

KEEL = [spec.title for spec in load_study("keel").datasets]
TABLES = [catalogued_tables().get(name, name) for name in KEEL]


def scores_of(gains, datasets=KEEL):
    wide = pd.DataFrame({"dataset": datasets, "a": 0.8 + np.array(gains), "b": 0.8})
    return wide.melt("dataset", var_name="method", value_name="score").assign(metric="f", split=0)


def compared(gains, datasets=KEEL):
    options = ComparisonOptions(source_tables=catalogued_tables())
    return compare_metric(scores_of(gains, datasets), "f", ["a", "b"], True, options)


def lucky_gains(rng):
    """The methods are equal, but each table happens to suit one of them."""
    of_table = {table: rng.normal(0, 0.02) for table in dict.fromkeys(TABLES)}
    return np.array([of_table[table] for table in TABLES]) + rng.normal(0, 0.02, len(KEEL))


def test_equal_methods_seldom_beat_each_other_on_keels_44_cuts_of_14_tables():
    rng = np.random.default_rng(0)
    found = [compared(lucky_gains(rng)) for _ in range(100)]
    assert np.mean([bool(each.beats) for each in found]) < 0.1
    assert np.mean([each.pairs[0].p < 0.05 for each in found]) > 0.25  # as 44 would have it


def test_the_claim_is_wilcoxons_over_tables_and_the_p_for_a_paper_over_data_sets():
    gains = lucky_gains(np.random.default_rng(1))
    (pair,), by_table = compared(gains).pairs, pd.Series(gains).groupby(TABLES).mean()
    expected = [stats.wilcoxon(each).pvalue for each in (by_table, gains)]
    assert [pair.capped_p, pair.p] == pytest.approx(expected)


def test_the_gaps_margin_is_robust_to_the_clusters():
    gains = lucky_gains(np.random.default_rng(2))
    (pair,) = compared(gains).pairs
    residuals = pd.Series(gains - gains.mean()).groupby(TABLES).sum()
    error = np.sqrt(14 / 13 * (residuals**2).sum()) / 44
    expected = abs(gains.mean()), stats.t.ppf(0.975, 13) * error
    assert (abs(pair.gap), pair.margin) == pytest.approx(expected)


def test_a_lead_on_every_table_is_still_real():
    assert compared(np.linspace(0.01, 0.05, 44)).lead_is_real


@pytest.mark.parametrize("others", [[], ["pima"]])
def test_compare_knows_cuts_by_name_and_claims_nothing_from_one_table(others, capsys):
    names = [*(f"glass{n}" for n in (0, 1, 2, 4, 5, 6)), "glass", *others]
    scores_of(np.linspace(0.01, 0.05, len(names)), names).to_csv("scores.csv", index=False)
    assert main(["compare", "scores.csv", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)["f"]
    assert (found["beats"], found["n_observations"]) == ([], 1 + len(others))
    assert "7 of glass" in found["left_out"][0]
