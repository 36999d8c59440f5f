"""From a file to a threshold to next month's check, through the flow."""

from contextlib import chdir
from pathlib import Path

import httpx
import pandas as pd
import pytest
from sklearn.metrics import recall_score, roc_auc_score

from helpers import wait_for
from skewbench.cli import main
from skewbench.flows import benchmark
from skewbench.tasks.study import Study

BOOSTER = {"method": "hist-gb", "params": {"max_iter": 40, "max_leaf_nodes": 4}}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, prefect_api):
    monkeypatch.chdir(tmp_path)


def study(*methods, dataset="orders.csv", **settings):
    plan = {"kind": "kfold", "folds": 3, "repeats": 1}
    return Study(datasets=[dataset], methods=methods or [BOOSTER], splitting=plan, **settings)


def moved_on(table):
    """The fraudsters have changed channel."""
    return table.assign(
        channel=table["channel"].map({"web": "shop", "shop": "web", "phone": "phone"})
    )


@pytest.fixture(scope="module")
def runs(orders, prefect_api, tmp_path_factory):
    """A run with a goal, and its rerun once rows of another kind have been added."""
    table, plan = orders(3000), study(BOOSTER, "logistic", review=0.05)
    with chdir(tmp_path_factory.mktemp("runs")):
        table.to_csv("orders.csv", index=False)
        first = benchmark(plan, out=Path("first"), jobs=1)
        pd.concat([table, moved_on(orders(1200, 1, start=3000))]).to_csv("orders.csv", index=False)
        return first, benchmark(plan, jobs=1)


@pytest.fixture
def held_out(runs):
    return pd.read_parquet(runs[0].report.parent / "predictions/orders.parquet")


def test_a_goal_picks_the_winner_and_sets_its_threshold(runs, held_out):
    assert (runs[0].metric, runs[0].advice["orders"].method) == ("sensitivity", "hist-gb")
    assert (held_out["prediction"] == "fraud").mean() == pytest.approx(0.05, abs=0.01)


def test_held_out_predictions_join_the_table_by_id_and_by_row(held_out, orders):
    joined = held_out.merge(orders(3000).reset_index(), on="order_id")
    assert len(joined) == 6000 and (joined["row"] == joined["index"] + 2).all()
    assert (joined["truth"] == joined["outcome"]).all()


def test_held_out_predictions_give_the_scores(runs, held_out):
    scores = pd.read_csv(runs[0].report.with_name("scores.csv"))
    scores = scores.set_index(["method", "split", "metric"])["score"]
    for (method, split), own in held_out.groupby(["method", "split"]):
        recall = recall_score(own["truth"], own["prediction"], pos_label="fraud")
        area = roc_auc_score(own["truth"] == "fraud", own["probability_fraud"])
        assert [recall, area] == pytest.approx(
            [scores[method, split, m] for m in ("sensitivity", "mauc")]
        )


def test_the_winner_is_checked_on_the_latest_quarter(runs):
    before, after = (each.advice["orders"].latest for each in runs)
    assert (before.rows, before.decayed, after.decayed) == (750, False, True)
    assert "expect less of it" in runs[1].report.read_text()


def test_a_rerun_checks_the_champion_on_new_rows_and_emits_an_event(runs, prefect_api):
    check = runs[1].champion_checks["orders"]
    assert check.rows == 1200 and check.decayed
    assert "The model has decayed" in runs[1].report.read_text()
    query = {"filter": {"event": {"name": ["skewbench.regression"]}}}
    (event,) = wait_for(
        lambda: httpx.post(f"{prefect_api}/events/filter", json=query).json()["events"]
    )
    assert event["payload"]["decayed"]["orders"]["rows"] == 1200


def test_a_goal_out_of_reach_and_a_test_file_are_told_plainly(
    orders, prefect_api, monkeypatch, capsys
):
    monkeypatch.setenv("PREFECT_API_URL", prefect_api)
    orders(1200).to_csv("orders.csv", index=False)
    orders(500, seed=1).to_csv("test.csv", index=False)
    orders(9).drop(columns="age").to_csv("bad.csv", index=False)
    run = ["run", "orders.csv", "--methods", "logistic", "--repeats", "3", "--jobs", "1"]
    assert main([*run, "--test", "bad.csv"]) == 2
    assert "bad.csv: The model needs the column 'age'" in capsys.readouterr().err
    assert main([*run, "--review", "0.1", "--metric", "mcc"]) == 2
    assert main([*run, "--test", "test.csv", "--min-precision", "0.99"]) == 0
    printed = capsys.readouterr().out
    assert "No model can meet the goal" in printed
    assert "On the test file: The model still works. On 500 labelled rows" in printed
