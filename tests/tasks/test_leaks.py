import numpy as np
import pandas as pd
import pytest

from helpers import claims, ingested
from skewbench.tasks.ingest.catalogue import entries
from skewbench.tasks.ingest.store import ingest
from skewbench.tasks.study import DatasetSpec

TABLE = claims().sort_values("outcome", ignore_index=True)
IS_FRAUD, RNG = TABLE["outcome"] == "fraud", np.random.default_rng(0)
LEAKS = {
    "row numbers": np.arange(160),
    "shuffled numbers": RNG.permutation(160) + 5000,
    "codes": [f"C-{n:x}" for n in RNG.permutation(160)],
    "the label in other words": IS_FRAUD.map({True: "refused", False: "paid"}),
    "the label as a number": IS_FRAUD * 1,
    "finer classes": np.where(IS_FRAUD, RNG.choice(["f1", "f2"], 160), RNG.choice(["a", "b"], 160)),
    "filled for one class only": pd.Series(RNG.normal(size=160)).where(IS_FRAUD),
}
HONEST = {
    "a perfect measurement": IS_FRAUD * 20 + RNG.normal(size=160),
    "whole-number incomes": RNG.choice(10**6, 160, replace=False),
    "a strong flag": IS_FRAUD ^ (RNG.random(160) < 0.04),
    "many categories": [f"town {n}" for n in RNG.integers(70, size=160)],
}


@pytest.mark.parametrize("kind", LEAKS)
def test_a_leak_is_left_out_and_reported_unless_kept(workspace, kind):
    dataset = ingested(TABLE.assign(extra=LEAKS[kind]), workspace)
    assert dataset.features == list(TABLE)[:-1]
    assert ["extra"] in [finding.columns for finding in dataset.findings]
    assert "extra" in ingested(TABLE.assign(extra=LEAKS[kind]), workspace, keep=["extra"]).features


@pytest.mark.parametrize("kind", HONEST)
def test_an_honest_column_stays(workspace, kind):
    assert "extra" in ingested(TABLE.assign(extra=HONEST[kind]), workspace).features


def test_only_the_known_leaks_are_found_in_the_papers_files(data_dir, workspace):
    found = {}
    for entry in (each for each in entries() if each.file):
        dataset = ingest(DatasetSpec(path=data_dir / entry.file), workspace)
        if left_out := [name for name in dataset.columns if name not in dataset.features]:
            found[entry.name] = left_out
    assert found == {
        "splice": ["Instance_name"],
        "cardiotocography": [f"V{n}" for n in range(26, 36)],
    }
