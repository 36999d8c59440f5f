import numpy as np
import pandas as pd
import pytest

from helpers import claims, evaluated, ingested
from skewbench.tasks.ingest.catalogue import entries
from skewbench.tasks.ingest.store import ingest
from skewbench.tasks.split.splits import draw_splits
from skewbench.tasks.study import DatasetSpec, Splitting

TABLE = claims().sort_values("outcome", ignore_index=True)
IS_FRAUD, RNG = TABLE["outcome"] == "fraud", np.random.default_rng(0)
LEAKS = {
    "row numbers": np.arange(160),
    "shuffled numbers": RNG.permutation(160) + 5000,
    "codes": [f"C-{n:x}" for n in RNG.permutation(160)],
    "the label in other words": IS_FRAUD.map({True: "refused", False: "paid"}),
    "the label as a number": IS_FRAUD * 1,
    "a flag on nearly all of the rare class": IS_FRAUD & (np.arange(160) < 158),
    "finer classes": np.where(IS_FRAUD, RNG.choice(["f1", "f2"], 160), RNG.choice(["a", "b"], 160)),
    "filled for one class only": pd.Series(RNG.normal(size=160)).where(IS_FRAUD),
}
HONEST = {
    "a perfect measurement": IS_FRAUD * 20 + RNG.normal(size=160),
    "whole-number incomes": RNG.choice(10**6, 160, replace=False),
    "a strong flag": IS_FRAUD ^ (RNG.random(160) < 0.04),
    "a flag on half of the rare class": IS_FRAUD & (np.arange(160) % 2 == 0),
    "whole-number ages": RNG.integers(18, 80, 160),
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


def noise(n_rows=400, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(n_rows, 3))).add_prefix("x")
    return table.assign(label=rng.permutation(n_rows) < n_rows * 0.15)


def oversampled(table, times=5):
    return pd.concat([table, *[table[table["label"]]] * (times - 1)])


def customers(name, as_text=False, visits=4):
    table = noise(150).loc[np.repeat(np.arange(150), visits)]
    table.iloc[:, :3] += 0.01 * np.random.default_rng(1).normal(size=(len(table), 3))
    return table.assign(**{name: [f"C{n}" if as_text else 5000 + n for n in table.index]})


def sampled_from_sorted(name):
    table = noise(2000).sort_values("label", ignore_index=True).sample(400, random_state=0)
    return table.reset_index(names=name)


def failure_modes(filled=False):
    table, mode = noise(), np.arange(400) % 3
    flags = {f"mode_{n}": table["label"] & (mode == n) & (table.index < 390) for n in range(3)}
    return table.assign(**{n: table["x0"].where(f) if filled else 1 * f for n, f in flags.items()})


def three_classes():
    label = np.where(noise()["label"], "fraud", RNG.choice(["paid", "held"], 400))
    return noise().assign(label=label, is_fraud=1 * (label == "fraud"))


def yes_or_no(n_columns, n_rows=600):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.choice(["yes", "no"], (n_rows, n_columns))).add_prefix("q")
    return table.assign(label=rng.permutation(n_rows) < n_rows * 0.1)


COPIES = {"split_duplicates": True}
# Each table's honest columns are noise. With it: its options, its finding, and the way back.
LEAKING = {
    "the rare class five times": (oversampled(noise()), {}, "duplicates", COPIES),
    "the file twice": (pd.concat([noise()] * 2), {}, "duplicates", COPIES),
    "drawn with replacement": (
        noise().sample(1200, replace=True, random_state=0),
        {},
        "duplicates",
        COPIES,
    ),
    "one column, oversampled": (oversampled(noise()[["x0", "label"]]), {}, "duplicates", COPIES),
    "yes or no, oversampled": (oversampled(yes_or_no(9)), {}, "duplicates", COPIES),
    "copies under new ids": (
        oversampled(noise()).assign(id=np.arange(640)),
        {},
        "duplicates",
        COPIES,
    ),
    "copies across groups": (
        oversampled(noise()).assign(g=np.arange(640)),
        {"group": "g"},
        "duplicates",
        COPIES,
    ),
    "a customer's number": (customers("customer_id"), {}, "group", {"keep": ["customer_id"]}),
    "a patient seen often": (
        customers("PatientNbr", visits=15),
        {},
        "group",
        {"keep": ["PatientNbr"]},
    ),
    "an id by another name": (customers("kunde", as_text=True), {}, "group", {"keep": ["kunde"]}),
    "an index without a name": (sampled_from_sorted(""), {}, "identifier", {"keep": ["column_1"]}),
    "an index saved twice": (
        sampled_from_sorted("Unnamed: 0"),
        {},
        "identifier",
        {"keep": ["Unnamed: 0"]},
    ),
    "kinds of failure": (failure_modes(), {}, "leak", {"keep": ["mode_0", "mode_1", "mode_2"]}),
    "details of failures": (
        failure_modes(True),
        {},
        "leak",
        {"keep": ["mode_0", "mode_1", "mode_2"]},
    ),
    "the merged label": (three_classes(), {"positive": "fraud"}, "leak", {"keep": ["is_fraud"]}),
}
FOREST = {"method": "sklearn.ensemble:ExtraTreesClassifier", "params": {"n_estimators": 15}}


@pytest.mark.parametrize("kind", LEAKING)
def test_noise_scores_as_noise_by_default_and_there_is_a_way_back(workspace, kind):
    table, options, finding, way_back = LEAKING[kind]
    dataset = ingested(table, workspace, **options)
    assert finding in [each.kind for each in dataset.findings]
    assert evaluated(dataset, FOREST, workspace, repeats=5).mean("mauc") < 0.6
    undone = ingested(table, workspace, **options, **way_back)
    assert evaluated(undone, FOREST, workspace, repeats=1).mean("mauc") > 0.8


def products():
    """Twelve kinds of case, each described by columns that all follow from its kind."""
    kind = RNG.integers(12, size=600)
    return noise(12).iloc[kind].assign(label=RNG.random(600) < kind / 30)


NATURAL = {
    "three yes/no columns": yes_or_no(3),
    "nine yes/no columns": yes_or_no(9),
    "a rule of two answers": yes_or_no(3).assign(label=lambda t: t["q0"] != t["q1"]),
    "rounded measurements": noise(2000).round(0),
    "a few kinds of product": products(),
    "one column of shops": noise(2000)[["label"]].assign(
        shop=[f"s{n}" for n in RNG.integers(300, size=2000)]
    ),
}


@pytest.mark.parametrize("kind", NATURAL)
def test_natural_repeats_are_separate_cases(workspace, kind):
    dataset = ingested(NATURAL[kind], workspace)
    assert not dataset.has_copies and dataset.group is None
    assert len(dataset.features) == len(dataset.columns)


def test_a_common_row_is_not_tied_though_others_are_copies(workspace):
    table = oversampled(noise())
    table.iloc[:150, :3] = 0.0
    dataset = ingested(table, workspace)
    assert dataset.has_copies
    assert draw_splits(dataset, Splitting(repeats=1), 0, workspace).units[0] == 340


@pytest.mark.parametrize(
    ("name", "n_values", "n_rows"),
    [("store_id", 12, 400), ("store_id", 12, 48), ("shop_id", 100, 2000), ("node number", 50, 400)],
)
def test_an_id_with_many_rows_to_a_value_or_a_count_stays_a_feature(
    workspace, name, n_values, n_rows
):
    dataset = ingested(noise(n_rows).assign(**{name: np.arange(n_rows) % n_values}), workspace)
    assert name in dataset.features and dataset.group is None


def test_rows_without_an_id_are_groups_of_their_own(workspace):
    table = customers("customer_id")
    table["customer_id"] = table["customer_id"].where(table.index < 100)
    dataset = ingested(table, workspace)
    assert sum(draw_splits(dataset, Splitting(repeats=1), 0, workspace).units) == 100 + 50 * 4


def test_sparse_columns_that_fall_within_a_class_by_chance_stay(workspace):
    table = pd.DataFrame(1 * (RNG.random((100, 600)) < 0.012)).add_prefix("word")
    assert len(ingested(table.assign(label=np.arange(100) < 10), workspace).features) == 600


@pytest.mark.parametrize(
    ("file", "target", "left_out", "group"),
    [
        (
            "machine-failure",
            "Machine failure",
            ["UDI", "Product ID", "TWF", "HDF", "PWF", "OSF"],
            None,
        ),
        ("vehicle-claims", "FraudFound_P", ["PolicyNumber"], None),
        ("telco-churn", "Churn", [], None),
    ],
)
def test_real_tables_lose_just_their_leaks(data_dir, workspace, file, target, left_out, group):
    dataset = ingest(DatasetSpec(path=data_dir / f"large/{file}.csv.gz", target=target), workspace)
    assert [name for name in dataset.columns if name not in dataset.features] == left_out
    assert dataset.group == group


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
