"""A setting either takes effect or is refused."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from helpers import claims, evaluated, ingested
from skewbench.tasks.errors import InputError
from skewbench.tasks.model.storage import load_model
from skewbench.tasks.study import Study
from skewbench.tasks.study_file import load_study


@pytest.fixture
def fitted(workspace):
    """The pipeline that a method's refit gives."""

    def fit(method, frame=None):
        dataset = ingested(claims() if frame is None else frame, workspace)
        training = evaluated(dataset, method, workspace, repeats=1).training
        assert not training.failures
        (path := workspace.root / "model.zip").write_bytes(workspace.payload(training.model.key))
        return load_model(path, trust=True).classifier.pipeline

    return fit


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ({"params": {"class_weight": {"Frauds": 5}}}, "'Frauds', which is no label.*'fraud'"),
        ({"params": {"class_weight": {1: 5}}}, "1, which is no label"),
        ({"search": {"class_weight": [{"fraud": 2}, {"frod": 5}]}}, "'frod', which is no label"),
        ({"sampler": "SMOTE", "sampler_params": {"sampling_strategy": {"x": 9}}}, "no label"),
        ({"method": "samme", "params": {"estimator__class_weight": {"x": 2}}}, "no label"),
        ({"method": "lightgbm", "params": {"num_leafs": 4}}, "Did you mean 'num_lea"),
        ({"method": "lightgbm:LGBMClassifier", "params": {"learnin_rate": 1}}, "'learning_rate'"),
        ({"method": "lightgbm", "search": {"max_dept": [1]}}, "'max_depth'"),
        ({"method": "xgboost", "params": {"max_dept": 1}}, "Did you mean 'max_depth'"),
        ({"search": {"sampler__k_neighbors": [1]}}, "no `sampler`"),
        ({"method": "samme", "params": {"estimater__max_depth": 2}}, "'estimator__max_depth'"),
    ],
    ids=str,
)
def test_a_setting_that_would_do_nothing_is_refused(fitted, method, message):
    with pytest.raises(InputError, match=message):
        fitted({"method": "logistic"} | method)


@pytest.mark.parametrize(
    ("labels", "key"),
    [(("paid", "zero"), "zero"), ((2, 7), 7), ((2, 7), "7"), ((False, True), "true")],
)
def test_a_class_weight_reaches_its_label(fitted, labels, key):
    table = claims().assign(outcome=lambda t: np.array(labels)[1 * (t["outcome"] == "fraud")])
    pipeline = fitted({"method": "logistic", "params": {"class_weight": {key: 5}}}, table)
    assert pipeline["model"].class_weight == {0: 1, 1: 5}


@pytest.mark.parametrize(
    ("alias", "value", "name"),
    [
        ("eta", 0.5, "learning_rate"),
        ("min_data", 3, "min_data_in_leaf"),
        ("max_bins", 7, "max_bin"),
    ],
)
def test_lightgbms_aliases_take_effect(fitted, alias, value, name):
    booster = fitted({"method": "lightgbm", "params": {alias: value}})["model"].booster_
    assert f"[{name}: {value}]" in booster.model_to_string()


@pytest.mark.parametrize(
    ("sampler", "strategy", "sizes"),
    [
        ("SMOTE", {"fraud": 60}, [128, 60]),
        ("RandomUnderSampler", {"None": 40}, [40, 32]),
        ("RandomOverSampler", {"fraud": 30}, [128, 32]),  # more than a split has, but not the table
    ],
)
def test_sampling_strategy_is_keyed_by_label(fitted, sampler, strategy, sizes):
    method = {"method": "sklearn.naive_bayes:GaussianNB", "sampler": sampler}
    pipeline = fitted(method | {"sampler_params": {"sampling_strategy": strategy}})
    assert pipeline["model"].class_count_.tolist() == sizes


def test_a_search_can_tune_the_sampler(fitted):
    def coefficients(**settings):
        return fitted({"method": "logistic", "sampler": "SMOTE"} | settings)["model"].coef_.tolist()

    searched = coefficients(search={"sampler__k_neighbors": [2]})
    assert searched == coefficients(sampler_params={"k_neighbors": 2}) != coefficients()


def test_an_estimator_can_be_a_parameter(fitted, workspace):
    def method(depth):
        return {"method": "samme", "params": {"estimator": DecisionTreeClassifier(max_depth=depth)}}

    assert [fitted(method(depth))["model"].estimator.max_depth for depth in (1, 2)] == [1, 2]
    recorded = Study(datasets=["glass"], methods=[method(1)]).model_dump_json()
    assert "DecisionTreeClassifier(max_depth=1)" in recorded
    choice = {"method": "samme", "search": {"estimator": [DecisionTreeClassifier(max_depth=3)]}}
    assert fitted(choice)["model"].estimator.max_depth == 3


def test_a_study_file_can_name_an_estimator_as_a_parameter(fitted, tmp_path):
    (tmp_path / "weak.py").write_text("from sklearn.tree import ExtraTreeClassifier as Tree\n")
    (tmp_path / "study.toml").write_text(
        'datasets = ["glass"]\n[[methods]]\nmethod = "samme"\n'
        'params = { estimator__max_depth = 2, estimator = "weak.py:Tree" }\n'
    )
    tree = fitted(load_study(tmp_path / "study.toml").methods[0])["model"].estimator
    assert (type(tree).__name__, tree.max_depth) == ("ExtraTreeClassifier", 2)


def test_numpy_values_are_taken(fitted):
    method = {"method": "logistic", "search": {"C": np.logspace(-1, 0, 2)}}
    assert fitted(method | {"params": {"max_iter": np.int64(77)}})["model"].max_iter == 77


def test_a_refit_records_its_parameters_with_their_defaults(workspace):
    method = {"method": "rusboost", "sampler": "SMOTE", "params": {"n_estimators": 3}}
    training = evaluated(ingested(claims(), workspace), method, workspace, repeats=1).training
    expected = {"n_estimators": "3", "max_depth": "5", "sampler__k_neighbors": "5"}
    assert training.model.parameters.items() >= expected.items()
