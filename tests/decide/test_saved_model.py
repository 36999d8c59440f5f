"""What a saved model does on rows that it has not seen."""

import io

import numpy as np
import pandas as pd
import pytest

from helpers import evaluated, ingested
from skewbench.cli import main
from skewbench.tasks.decide.advice import advise
from skewbench.tasks.errors import InputError
from skewbench.tasks.model.storage import load_model
from skewbench.tasks.split.splits import draw_splits
from skewbench.tasks.study import Splitting
from skewbench.tasks.train.final_model import Experience

FOREST = {"method": "balanced-forest", "params": {"n_estimators": 25}}
BOOSTER = {"method": "hist-gb", "params": {"max_iter": 20, "max_leaf_nodes": 4}}


@pytest.mark.parametrize(
    "method", [FOREST, {"method": "rusboost", "params": {"n_estimators": 10}}, "logistic"], ids=str
)
def test_probabilities_add_up_to_the_true_count(saved, orders, method):
    new = orders(10_000, seed=1)
    found = load_model(saved(orders(3000), method)).predict_table(new)["probability_fraud"]
    assert found.sum() == pytest.approx((new["outcome"] == "fraud").sum(), rel=0.15)


def test_each_goal_holds_on_new_rows(saved, orders):
    new = orders(10_000, seed=1)
    is_fraud = new["outcome"] == "fraud"

    def flagged(**goal):
        model = load_model(saved(orders(10_000), "logistic", **goal))
        return model.predict_table(new)["prediction"] == "fraud"

    assert flagged(review=0.05).mean() == pytest.approx(0.05, abs=0.01)
    assert flagged(min_recall=0.6)[is_fraud].mean() == pytest.approx(0.6, abs=0.08)
    assert is_fraud[flagged(min_precision=0.4)].mean() == pytest.approx(0.4, abs=0.08)
    assert flagged(cost="20:1").mean() > 2 * flagged(cost="2:1").mean()


def test_a_cost_matrix_is_keyed_by_label(saved, orders):
    table = orders(1500)
    table.loc[table["weight"] > 1.2, "outcome"] = "held"

    def share(**goal):
        predicted = load_model(saved(table, "logistic", **goal)).predict_table(table)["prediction"]
        return (predicted == "fraud").mean()

    assert share(cost={"fraud": {"fine": 30}}) > 3 * share(cost={"fine": {"fraud": 2}})
    assert share(cost=[[0, 1, 1], [30, 0, 1], [1, 1, 0]]) == share(cost={"fraud": {"fine": 30}})
    with pytest.raises(InputError, match="3 classes, and review is for two"):
        share(review=0.1)
    with pytest.raises(InputError, match="Did you mean 'fraud'"):
        share(cost={"frod": {"fine": 3}})


@pytest.mark.parametrize(
    "cost", ["20", "a:b", "1:2:3", "0:1", "-1:1", "inf:1", [[0, 1], [1]]], ids=str
)
def test_a_bad_cost_is_refused(saved, orders, cost):
    with pytest.raises(InputError, match=r"A cost is|Costs must"):
        saved(orders(200), "logistic", cost=cost)


@pytest.mark.parametrize("method", [BOOSTER, FOREST], ids=str)
def test_the_reasons_name_a_planted_rules_columns(saved, orders, method, tmp_path, capsys):
    (new := orders(600, seed=1)).to_csv(path := tmp_path / "new.csv", index=False)
    assert main(["predict", str(saved(orders(3000), method)), str(path), "--explain", "2"]) == 0
    found = pd.read_csv(io.StringIO(capsys.readouterr().out), dtype=str)
    assert found["order_id"].equals(new["order_id"])
    by_rule = found[(new["amount"] > 150) & (new["channel"] == "web")]
    named = by_rule[["reason_1", "reason_2"]].map(lambda reason: reason.split(" = ")[0])
    assert (named.apply(set, axis=1) == {"amount", "channel"}).mean() > 0.9
    row = by_rule.index[0]
    assert f"amount = {new['amount'][row]} (+" in found["reason_1"][row] + found["reason_2"][row]


def test_a_rows_reasons_are_the_same_alone(saved, orders):
    model, new = load_model(saved(orders(800), BOOSTER)), orders(12, seed=1)
    together = model.answer(model.read(new), n_reasons=9)
    alone = pd.concat(model.answer(model.read(new.iloc[[at]]), n_reasons=9) for at in range(12))
    pd.testing.assert_frame_equal(together, alone)
    assert together.columns[-1] == "reason_5"
    assert list(model.answer(model.read(new.iloc[:0]), n_reasons=9)) == list(together)


def test_ids_can_be_named_and_need_not_be_there(saved, orders):
    model, new = load_model(saved(orders(300), "logistic")), orders(3).assign(prediction="old")
    assert list(model.answer(model.read(new), ["AGE", "prediction"]))[:3] == [
        "age",
        "prediction_id",
        "prediction",
    ]
    assert model.predict_table(new.drop(columns="order_id")).columns[0] == "prediction"
    with pytest.raises(InputError, match="Did you mean 'order_id'"):
        model.answer(model.read(new), ["orderid"])


def advice_on(table, workspace):
    dataset, plan = ingested(table, workspace), Splitting(kind="kfold", folds=3, repeats=2)
    trials = evaluated(dataset, BOOSTER, workspace, splitting=plan).training.trials
    splits = draw_splits(dataset, plan, 0, workspace)
    return advise(
        dataset, "", Experience.of(dict(enumerate(trials)), dataset, splits, None, workspace)
    )


def test_the_importances_name_a_planted_rules_columns(orders, workspace):
    advice = advice_on(table := orders(3000), workspace)
    first, second, third, *_ = advice.importances.items()
    assert {first[0], second[0]} == {"amount", "channel"} and third[1] < second[1] / 5
    assert advice.suspect is None
    (catch,) = advice.catches
    assert (
        catch.caught_between[0] < catch.caught < catch.rows == (table["outcome"] == "fraud").sum()
    )


def test_a_column_that_carries_nearly_everything_is_suspect(orders, workspace):
    table = orders(1500)
    refund = np.random.default_rng(0).normal(size=1500) + 5 * (table["outcome"] == "fraud")
    assert advice_on(table.assign(refund=refund), workspace).suspect == "refund"
