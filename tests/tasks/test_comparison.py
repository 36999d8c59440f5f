"""Whatever the table, every statement follows the one set of claims."""

import json

import numpy as np
import pandas as pd
import pytest

from skewbench.tasks.compare.comparison import ComparisonOptions, compare_metric
from skewbench.tasks.compare.results import Comparison, comparison_json
from skewbench.tasks.report.comparison_tables import ranking_markdown


def any_scores(rng):
    """With ties, gaps and odd scales, and of any shape down to a single score."""
    methods = list("abcdef"[: rng.integers(1, 7)])
    keys = [range(rng.choice([1, 1, 2, 12])), range(rng.choice([1, 2, 12])), methods]
    table = pd.MultiIndex.from_product(keys).to_frame(False, ["dataset", "split", "method"])
    levels = dict(zip(methods, rng.choice([0.5, 0.7, 0.71, 0.9], 6), strict=False))
    scores = table["method"].map(levels) + rng.normal(0, rng.choice([0, 0.01, 0.1]), len(table))
    scores = scores.round(2).mask(rng.random(len(table)) < rng.choice([0, 0, 0.01, 0.3]))
    scale = rng.choice([1, 1, -1, 1e6])
    return table.astype({"dataset": str}).assign(metric="auc", score=scale * scores), methods


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(40))
def test_the_verdict_the_bars_and_the_json_agree(seed):
    rng = np.random.default_rng(seed)
    scores, methods = any_scores(rng)
    found = compare_metric(scores, "auc", methods, bool(rng.integers(2)), ComparisonOptions())
    text = comparison_json({"auc": found})
    assert Comparison.model_validate(json.loads(text)["auc"]) == found
    assert "nan" not in ranking_markdown(found).lower()
    order = list(found.ranks)
    beats_all = len(order) > 1 and all((order[0], other) in found.beats for other in order[1:])
    assert found.lead_is_real == beats_all == ("The lead is real" in found.verdict)
    assert not any((worse, better) in found.beats for better, worse in found.beats)
    for first, last in found.cliques:
        joined = order[order.index(first) : order.index(last) + 1]
        assert not any(set(pair) <= set(joined) for pair in found.beats)
