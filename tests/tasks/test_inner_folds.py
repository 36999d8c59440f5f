"""Whatever is learned from labels is learned from the training rows of the fold in hand."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import OneHotEncoder

from helpers import claims, evaluated, ingested
from skewbench.tasks.model.encoder import TableEncoder
from skewbench.tasks.model.storage import load_model
from skewbench.tasks.split.splits import Split, draw_splits
from skewbench.tasks.study import Splitting
from skewbench.tasks.train.payload import unpack_predictions, unpack_search

ONE_SPLIT = Splitting(repeats=1)


def random_words(n_rows=400, seed=0):
    rng = np.random.default_rng(seed)
    notes = [" ".join(f"w{n}" for n in rng.integers(800, size=20)) for _ in range(n_rows)]
    return pd.DataFrame({"notes": notes, "label": rng.permutation(n_rows) < n_rows / 4})


def shops(n_rows=4000, n_shops=200, strength=1.5, seed=0):
    rng = np.random.default_rng(seed)
    shop = rng.integers(n_shops, size=n_rows)
    odds = strength * rng.normal(size=n_shops)[shop] - 2.3 + rng.logistic(size=n_rows)
    return pd.DataFrame(
        {"shop": [f"s{n}" for n in shop], "x": rng.normal(size=n_rows), "label": odds > 0}
    )


def only_split(dataset, workspace):
    (name,) = draw_splits(dataset, ONE_SPLIT, 0, workspace).digests
    return Split.from_bytes(workspace.split(name).read_bytes())


def saved_estimator(result, workspace):
    (path := workspace.root / "model.zip").write_bytes(workspace.payload(result.training.model.key))
    return load_model(path, trust=True).classifier.estimator


def test_changing_the_test_rows_changes_no_other_test_rows_prediction(workspace):
    table = claims(300).assign(**shops(300, 50)[["shop"]], **random_words(300)[["notes"]])

    def predicted(frame):
        result = evaluated(ingested(frame, workspace), "logistic", workspace, splitting=ONE_SPLIT)
        return unpack_predictions(workspace.payload(result.training.trials[0].key)).probabilities

    test, changed = only_split(ingested(table, workspace), workspace).test, table.copy()
    changed.loc[test[1:], ["amount", "age", "region", "shop"]] = [1e6, 99, "east", "s0"]
    changed.loc[test[1:], "notes"] = [f"{row} {table['outcome'][row]} again" for row in test[1:]]
    before, after = predicted(table), predicted(changed)
    np.testing.assert_array_equal(before[0], after[0])
    assert not np.allclose(before[1:], after[1:])


def test_gaps_and_unseen_values_are_encoded_as_the_training_rows_say():
    train = pd.DataFrame({"x": [1.0, 3.0, np.nan, 2.0], "c": ["a", "b", "a", None]})
    encoder = TableEncoder({"x": "numeric", "c": "categorical"}).fit(train, np.arange(4) % 2)
    rows = encoder.transform(pd.DataFrame({"x": [np.nan, 102.0], "c": ["b", "unseen"]}))
    np.testing.assert_allclose(rows, [[0, 1, 0, 0, 1], [100 / np.std([1, 2, 3]), 0, 0, 0, 0]])


def test_a_search_finds_nothing_in_random_words(workspace):
    dataset = ingested(table := random_words(1000), workspace)
    method = {"method": "logistic", "search": {"C": [1]}}
    (trial,) = evaluated(dataset, method, workspace, splitting=ONE_SPLIT).training.trials
    split = only_split(dataset, workspace)
    truth = table["label"][np.concatenate([split.train[held] for _, held in split.inner])]
    assert roc_auc_score(truth, unpack_search(workspace.payload(trial.key)).scores[0, :, 1]) < 0.6


SELF_TUNING = {
    "dec": (
        {"params": {"Cs": [2, 32], "gammas": [0.03, 0.3], "refine": False}},
        lambda model: model.best_score_,
    ),
    "sklearn.linear_model:LogisticRegressionCV": (
        {"params": {"Cs": 2, "scoring": "roc_auc", "use_legacy_attributes": False}},
        lambda model: model.scores_.mean(axis=0).max(),
    ),
}


@pytest.mark.parametrize("method", SELF_TUNING)
def test_a_method_that_tunes_itself_finds_nothing_in_random_words(workspace, method):
    spec, inner_score = SELF_TUNING[method]
    dataset = ingested(random_words(), workspace)
    result = evaluated(dataset, {"method": method} | spec, workspace, splitting=ONE_SPLIT)
    assert inner_score(saved_estimator(result, workspace)) < 0.6


def test_a_booster_selects_on_words_chosen_without_its_validation_rows(workspace):
    method = {"method": "skewbench.algorithms:WHMBoostClassifier", "params": {"n_estimators": 10}}
    method["params"] |= {"selection": "mauc", "svm_share": 1}
    source = (
        "from skewbench.algorithms import WHMBoostClassifier\n"
        "class Model(WHMBoostClassifier):\n"
        "    def _with_settings(self, settings):\n        return {}  # so the refit selects too\n"
    )
    (path := workspace.root / "selecting.py").write_text(source)
    dataset = ingested(random_words(600), workspace)
    result = evaluated(dataset, method | {"method": f"{path}:Model"}, workspace, repeats=1)
    assert saved_estimator(result, workspace).validation_scores_["mauc"].mean() < 0.6


@pytest.mark.parametrize("method", ["auto", "skewbench.algorithms:FuzzySVC"])
def test_random_words_do_not_make_probabilities_confident(workspace, method):
    params = {"budget": 0.3} if method == "auto" else {"probability": True}
    dataset = ingested(random_words(), workspace)
    result = evaluated(dataset, {"method": method, "params": params}, workspace, repeats=3)
    assert result.mean("log_loss") < 0.6  # the classes' shares alone give 0.562


@pytest.mark.parametrize("method", ["logistic", "sklearn.linear_model:LogisticRegressionCV"])
def test_hundreds_of_categories_keep_the_signal_that_one_hot_columns_have(workspace, method):
    dataset = ingested(table := shops(), workspace)
    split, X = only_split(dataset, workspace), OneHotEncoder().fit_transform(table[["shop"]])
    reference = LogisticRegression().fit(X[split.train], table["label"][split.train])
    theirs = roc_auc_score(table["label"][split.test], reference.decision_function(X[split.test]))
    params = {"Cs": [1], "use_legacy_attributes": False} if ":" in method else {}
    result = evaluated(dataset, {"method": method, "params": params}, workspace, repeats=1)
    assert theirs > 0.75 and result.mean("mauc") > theirs - 0.02


@pytest.mark.parametrize("copies", [1, 4])
def test_a_training_rows_category_does_not_carry_its_own_label_or_its_groups(copies):
    table = shops(2000, 1000, strength=0)
    groups = np.repeat(np.arange(2000), copies)
    frame, y = table.iloc[groups], 1 * table["label"].to_numpy()[groups]
    encoder = TableEncoder({"shop": "categorical"})
    assert roc_auc_score(y, encoder.fit_transform(frame, y, groups)[:, -1]) < 0.55
    assert roc_auc_score(y, encoder.transform(frame)[:, -1]) > 0.85


def test_a_folds_matrix_ignores_its_held_out_labels():
    frame = shops(400, 80).assign(**random_words()[["notes"]])
    y, train = 1 * frame["label"].to_numpy(), np.arange(300)
    encoder = TableEncoder({"shop": "categorical", "x": "numeric", "notes": "text"})
    X, flipped = encoder.fit_transform(frame, y), np.r_[y[:300], 1 - y[300:]]
    own = encoder.relearned(X, frame, y, None, train)
    np.testing.assert_array_equal(own, encoder.relearned(X, frame, flipped, None, train))
    assert own.shape == X.shape and not np.array_equal(own, X)
