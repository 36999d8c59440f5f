"""skewbench score"""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from skewbench.cli import main
from skewbench.tasks.model.drift import Histogram
from skewbench.tasks.model.storage import load_model

BOOSTER = {"method": "hist-gb", "params": {"max_iter": 20, "max_leaf_nodes": 4}}


@pytest.fixture
def scored(tmp_path, capsys):
    def score(model, frame, *options):
        frame.to_csv(tmp_path / "new.csv", index=False)
        assert main(["score", str(model), str(tmp_path / "new.csv"), "--json", *options]) == 0
        return json.loads(capsys.readouterr().out)

    return score


def test_a_model_has_decayed_once_its_chief_column_is_shuffled(saved, orders, scored):
    model, new = saved(orders(3000), BOOSTER), orders(2000, seed=1)
    same = scored(model, new)
    chances, truth = (
        load_model(model).predict_table(new)["probability_fraud"],
        new["outcome"] == "fraud",
    )
    assert same["metrics"]["mauc"] == pytest.approx(roc_auc_score(truth, chances))
    assert same["metrics"]["average_precision"] == pytest.approx(
        average_precision_score(truth, chances)
    )
    low, high = same["expected"]["mauc"]
    assert low < same["metrics"]["mauc"] < high and not (same["decayed"] or same["drifted"])
    shuffled = scored(model, new.assign(amount=new["amount"].sample(frac=1, random_state=0).array))
    assert shuffled["decayed"] and not shuffled["drifted"]
    few = scored(model, new.head(200))["expected"]["mauc"]
    assert few[1] - few[0] > 2 * (high - low)


def test_without_labels_it_gives_the_drift_alone(saved, orders, scored, tmp_path):
    new = orders(1000, seed=1).drop(columns="outcome").assign(age=lambda t: t["age"] + 25)
    new["colour"] = new["colour"].replace("red", "<b>pink")
    found = scored(saved(orders(1000), "logistic"), new, "--out", str(tmp_path / "out"))
    assert set(found["drifted"]) == {"age", "colour"} and len(found["drift"]) == 5
    assert (found["metrics"], found["decayed"]) == ({}, False)
    assert "only drift" in (tmp_path / "out/score.html").read_text()


def test_every_row_is_scored_or_counted(saved, orders, scored):
    model, new = saved(orders(600), "logistic"), orders(300, seed=1)
    new.loc[:4, "outcome"], new.loc[5:6, "outcome"] = "", "pending"
    new["outcome"] = new["outcome"].replace("fraud", "FRAUD")
    found = scored(model, new.rename(columns={"outcome": "result"}), "--target", "result")
    assert (found["rows"], found["labelled_rows"]) == (300, 293)
    assert "7 rows" in found["remarks"][0] and "'pending'" in found["remarks"][0]
    one_class = scored(model, new.assign(outcome="fine"))
    assert not one_class["metrics"] and "two classes" in one_class["remarks"][0]


def test_the_other_classes_are_merged_as_in_training(saved, orders, scored):
    table = orders(600).assign(outcome=lambda t: t["outcome"].mask(t["weight"] > 1, "held"))
    found = scored(saved(table, "logistic", {"positive": "fraud"}), table)
    assert found["labelled_rows"] == 600 and found["classes"] == ["fraud", "not fraud"]


def test_the_index_is_the_population_stability_index():
    then = pd.Series(["a"] * 5000 + ["b"] * 5000, dtype="category")
    now = pd.Series(["a"] * 8000 + ["b"] * 2000, dtype="category")
    by_hand = 0.3 * np.log(0.8 / 0.5) - 0.3 * np.log(0.2 / 0.5)
    assert Histogram.of(then, "categorical").drift(now).psi == pytest.approx(by_hand, rel=1e-3)


def test_a_rare_flag_that_becomes_common_has_drifted():
    flags = [pd.Series(1.0 * (np.arange(2000) % n == 0)) for n in (50, 3)]
    assert Histogram.of(flags[0], "numeric").drift(flags[1]).psi > 0.5
    assert Histogram.of(1 - flags[0], "numeric").drift(1 - flags[1]).psi > 0.5
