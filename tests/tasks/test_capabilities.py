"""A method is treated by what it declares, so a user's own is treated as a built-in one."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from helpers import EVERY_METHOD, blobs, claims, evaluated, ingested
from skewbench import algorithms
from skewbench.algorithms import validation
from skewbench.algorithms.scoring import METRICS, Metric
from skewbench.tasks.methods.method import resolve
from skewbench.tasks.methods.own_code import stored
from skewbench.tasks.methods.registry import METHODS
from skewbench.tasks.model.classifier import scores_and_votes
from skewbench.tasks.study import Splitting, Study

SVM_GRID = {"Cs": [2, 512], "gammas": [0.02, 8], "refine": False}
BUILT_IN = {
    "auto": {"budget": 0.2},
    "svm": SVM_GRID,
    "whmboost": {"n_estimators": 6, "selection": "mauc", "svm_share": [0.2, 0.8]},
    **{name: {"n_estimators": 6} for name in ("whmboost-binary", "smoteboost", "rusboost")},
    **{name: {"n_estimators": 6} for name in ("meboost", "rb-boost", "self-paced")},
}
PLAN = Splitting(repeats=2, inner_folds=3)


def patients(n_patients=50, visits=5):
    """Each patient's visits are alike, so folds that ignore patients reward memorising them."""
    rng = np.random.default_rng(0)
    is_ill = rng.permutation(n_patients) < n_patients * 0.3
    traits = rng.normal(size=(n_patients, 4)) + np.outer(is_ill, [1.5, 0, 0, 0])
    who = rng.permutation(np.repeat(np.arange(n_patients), visits))
    X = traits[who] + 0.05 * rng.normal(size=(len(who), 4))
    return pd.DataFrame(X).add_prefix("x").assign(who=who, label=is_ill[who])


@pytest.mark.parametrize("split_on", ["group", "time"])
@pytest.mark.parametrize("name", BUILT_IN)
def test_a_subclass_scores_as_the_built_in_method_does(workspace, name, split_on):
    kind = METHODS[name].estimator.rpartition(":")[2]
    source = f"from skewbench.algorithms import {kind}\nclass Mine({kind}):\n    pass\n"
    (path := workspace.root / "subclass.py").write_text(source)
    dataset = ingested(patients(), workspace, **{split_on: "who"})
    params = METHODS[name].params | BUILT_IN[name]
    ours, mine = (
        evaluated(
            dataset, {"method": each, "params": params}, workspace, splitting=PLAN, metric="mcc"
        )
        for each in (name, f"{path}:Mine")
    )
    assert ours.scores and mine.scores == ours.scores
    assert mine.training.model.chosen == ours.training.model.chosen


class OwnConstructor(algorithms.FuzzySVCCV):
    def __init__(self):
        super().__init__(**SVM_GRID, membership=None)


MEMORISERS = {
    "a subclass that hides cv": OwnConstructor(),
    "a pipeline": make_pipeline(StandardScaler(), algorithms.FuzzySVCCV(**SVM_GRID)),
    "scikit-learn's search": GridSearchCV(
        KNeighborsClassifier(), {"n_neighbors": [1, 40]}, scoring="roc_auc"
    ),
}


@pytest.mark.parametrize("kind", MEMORISERS)
def test_any_method_that_tunes_itself_does_so_across_groups(workspace, kind):
    dataset = ingested(patients(120), workspace, group="who")
    result = evaluated(dataset, stored(MEMORISERS[kind], workspace), workspace, repeats=4)
    assert result.mean("mauc") > 0.78 and not result.training.failures


def test_a_stack_keeps_its_own_folds_where_the_studys_are_no_partition(workspace):
    stack = stored(StackingClassifier([("bayes", GaussianNB())], LogisticRegression()), workspace)
    result = evaluated(ingested(claims(), workspace, time="filed"), stack, workspace)
    assert not result.training.failures and "drew its own" in result.training.trials[0].notes[0]


def test_a_classifier_needs_no_base_class(workspace):
    source = (
        "class Model:\n    def get_params(self, deep=True):\n        return {}\n"
        "    def fit(self, X, y):\n        self.cut = X[y == 1, 0].min()\n"
        "    def predict(self, X):\n        return X[:, 0] >= self.cut\n"
    )
    (path := workspace.root / "bare.py").write_text(source)
    assert evaluated(ingested(claims(), workspace), f"{path}:Model", workspace).mean("mauc") > 0.6


def test_a_metric_that_the_user_set_is_not_replaced(workspace):
    def aim(method):
        study = Study(datasets=["glass"], methods=[method], metric="mcc")
        return resolve(study.methods[0], study, [], workspace).estimator().metric

    assert aim("auto") == aim(stored(algorithms.AutoImbalanceClassifier(), workspace)) == "mcc"
    assert aim({"method": "auto", "params": {"metric": "gmean"}}) == "gmean"
    assert aim(stored(algorithms.AutoImbalanceClassifier("macro_f1"), workspace)) == "macro_f1"


@pytest.mark.parametrize("name", EVERY_METHOD.values())
def test_the_list_of_methods_agrees_with_their_tags(workspace, name):
    study = Study(datasets=["glass"], methods=[name])
    method = resolve(study.methods[0], study, [], workspace)
    assert method.two_classes_only == METHODS[name].two_classes_only


@pytest.mark.parametrize(
    "method",
    [
        {"method": "auto", "params": {"budget": 0.2}},
        {"method": "logistic", "tune_threshold": True},
        {"method": "logistic", "search": {"class_weight": ["balanced", "None"]}},
    ],
    ids=str,
)
def test_one_entry_adds_a_metric_to_report_and_to_aim_at(workspace, monkeypatch, method):
    dear_alarms = Metric(
        "gain", "", lambda m: (m.counts[1, 1] - 5 * m.counts[0, 1]) / m.counts.sum()
    )
    monkeypatch.setitem(METRICS, "gain", dear_alarms)
    dataset = ingested(claims(600), workspace)
    aimed, other = (evaluated(dataset, method, workspace, metric=m) for m in ("gain", "gmean"))
    assert aimed.mean("gain") > other.mean("gain") + 0.05


def test_a_booster_selects_by_any_metric():
    X, y = patients().filter(like="x"), patients()["label"]
    model = algorithms.WHMBoostClassifier(5, selection="log_loss", random_state=0).fit(X, y)
    (merits,) = model.validation_scores_["log_loss"]
    assert merits.max() <= 0 and merits[model.best_params_["n_estimators"] - 1] == merits.max()


def test_an_svm_behind_a_sampler_is_calibrated_to_the_real_shares(workspace):
    rng = np.random.default_rng(0)
    y = rng.random(1000) < 0.1
    table = pd.DataFrame(rng.normal(size=(1000, 3)) + 0.4 * y[:, None]).add_prefix("x")
    method = {"method": "svm", "sampler": "SMOTE", "search": {"C": [1]}}
    result = evaluated(ingested(table.assign(label=y), workspace), method, workspace)
    assert result.mean("log_loss") < 0.35  # the shares alone give 0.325, and even odds 0.69


ONE_PASS = [
    algorithms.AutoImbalanceClassifier(budget=0.1, cv=2, random_state=0),
    algorithms.FuzzySVC(probability=True),
    algorithms.WHMBoostClassifier(6, random_state=0),
    algorithms.SelfPacedEnsembleClassifier(6, random_state=0),
]


@pytest.mark.parametrize("estimator", ONE_PASS, ids=type)
def test_rows_pass_through_a_costly_estimator_once(estimator, monkeypatch):
    X, y = blobs([80, 30, 12], spread=3)
    estimator = clone(estimator).fit(X, y)
    expected, passes, new_rows = (
        (estimator.predict_proba(X), estimator.predict(X)),
        [],
        validation.new_rows,
    )
    monkeypatch.setattr(validation, "new_rows", lambda *given: passes.append(1) or new_rows(*given))
    np.testing.assert_equal(scores_and_votes(estimator, X, np.arange(3), 3), expected)
    assert len(passes) == 1


@pytest.mark.parametrize("changed", ["predict", "predict_proba"])
@pytest.mark.parametrize("estimator", ONE_PASS[1:3], ids=type)
def test_a_subclass_that_answers_in_its_own_way_is_asked_in_that_way(estimator, changed):
    def backwards(self, X):
        return getattr(type(estimator), changed)(self, X)[::-1]

    X, y = blobs([80, 30, 12], spread=3)
    own = type("Own", (type(estimator),), {changed: backwards})(**estimator.get_params()).fit(X, y)
    expected = own.predict_proba(X), own.predict(X)
    np.testing.assert_equal(scores_and_votes(own, X, np.arange(3), 3), expected)
