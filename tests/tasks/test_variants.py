"""Grids, sweeps, and a user's own sampler and metric."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import fbeta_score

from helpers import claims, evaluated, ingested
from skewbench.algorithms.own_metric import metric_from
from skewbench.algorithms.scoring import LabelledPredictions, Predictions
from skewbench.tasks.errors import InputError
from skewbench.tasks.ingest.catalogue import look_up
from skewbench.tasks.methods.method import resolve
from skewbench.tasks.methods.study_metrics import study_metrics
from skewbench.tasks.study import Study
from skewbench.tasks.study_file import load_study, validated

OWN = """
from imblearn.over_sampling import SMOTE
from sklearn.metrics import fbeta_score

class Copy(SMOTE):
    pass

class Plain:
    def __init__(self, times=1):
        self.times = times

    def fit_resample(self, X, y):
        rows = [*range(len(y)), *[at for at in range(len(y)) if y[at]] * self.times]
        return X[rows], y[rows]

def f2(y_true, y_pred):
    return fbeta_score(y_true, y_pred, beta=2)

def f1(y_true, y_pred):
    return fbeta_score(y_true, y_pred, beta=1)

def quiet(y_true, y_pred):
    return -y_pred.mean()

def gmean(y_true, y_proba):
    return ((y_true - y_proba) ** 2).mean()

gmean.higher_is_better = False
"""


@pytest.fixture
def own(tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    return tmp_path / "own.py"


def study_of(*methods, **fields):
    return validated({"datasets": ["glass"], "methods": list(methods)} | fields)


def test_lists_are_crossed_and_sweeps_spelt_out_once():
    entry = {"method": ["cart", "knn"], "sampler": ["none", "/home/me/own.py:Copy"]}
    study = study_of(entry | {"sweep": {"sampler__k_neighbors": [1, 3]}})
    assert [spec.title for spec in study.methods] == [
        f"{classifier}+{sampler}"
        for classifier in ("cart", "knn")
        for sampler in ("none", "Copy (k_neighbors=1)", "Copy (k_neighbors=3)")
    ]
    assert validated(dict(study)) == study == Study.model_validate_json(study.model_dump_json())


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"method": []}, "is empty"),
        ({"method": ["cart", 3]}, "must hold their names"),
        ({"method": "cart", "sweep": {"max_depth": 3}}, "A sweep is written"),
        ({"method": "cart", "sweep": {key: list(range(99)) for key in "abcd"}}, "the limit"),
        ({"method": "cart", "sweep": {"depth": [1, 2]}}, "Did you mean 'max_depth'"),
        ({"method": "cart", "sweep": {"sampler__k": [1]}}, "has no `sampler`"),
        ({"method": "knn", "sweep": {"p": [1]}, "search": {"p": [2]}}, "swept and searched"),
        ({"method": "cart", "sampler": "sklearn.svm:SVC"}, "needs fit_resample"),
        ({"method": "cart", "sampler": "imblearn.combine:SMOTEEN"}, "Did you mean 'SMOTEENN'"),
    ],
)
def test_a_slip_is_named(entry, cause, workspace):
    with pytest.raises(InputError, match=cause):
        study = study_of(entry)
        resolve(study.methods[0], study, [], workspace)


def test_a_sampler_replaces_class_weights_unless_the_study_gives_them(workspace):
    study = study_of(
        "logistic",
        {"method": ["logistic", "dec"], "sampler": ["none", "SMOTE"]},
        {"name": "both", "method": "logistic", "sampler": "SMOTE"}
        | {"params": {"class_weight": "balanced"}},
    )
    methods = [resolve(spec, study, [], workspace) for spec in study.methods]
    weights = [vars(m.estimator()).get("class_weight", "-") for m in methods]
    assert weights == ["balanced", None, None, "-", "-", "balanced"]
    assert [m.estimator().balance for m in methods[3:5]] == [False, False]
    assert methods[3].spec.search == methods[4].spec.search != {}


def test_an_own_sampler_is_treated_as_a_built_in_one(workspace, own):
    dataset = ingested(claims(), workspace, target="outcome")
    entry = {"method": "logistic", "search": {"sampler__k_neighbors": [1, 50]}}
    built_in, copy = (
        evaluated(dataset, entry | {"sampler": name}, workspace)
        for name in ("SMOTE", f"{own}:Copy")
    )
    assert copy.scores == built_in.scores != {}
    own.write_text(OWN + "# edited\n")
    again = evaluated(dataset, entry | {"sampler": f"{own}:Copy"}, workspace)
    assert not any(trial.reused for trial in again.training.trials)


def test_a_plain_class_serves_as_a_sampler(workspace, own):
    dataset = ingested(claims(), workspace, target="outcome")
    entry = {"method": "logistic", "sampler": f"{own}:Plain"}
    once, often = (
        evaluated(dataset, entry | {"sweep": {"sampler__times": [times]}}, workspace)
        for times in (0, 20)
    )
    assert often.mean("sensitivity") > once.mean("sensitivity")
    assert not often.training.failures


@pytest.mark.parametrize("sampler", ["ADASYN", "SVMSMOTE", "KMeansSMOTE"])
def test_smote_stands_in_for_a_variant_that_gives_up(sampler, workspace):
    rng = np.random.default_rng(0)
    y = np.arange(1500) % 180 == 0
    X = rng.normal(size=(1500, 2)) + 50 * y[:, None] * (sampler == "ADASYN")
    dataset = ingested(pd.DataFrame(X, columns=["a", "b"]).assign(label=y), workspace)
    first, again = (
        evaluated(dataset, {"method": "logistic", "sampler": name}, workspace, repeats=1)
        for name in (sampler, "SMOTE")
    )
    assert "SMOTE was used" in " ".join(first.training.trials[0].notes)
    assert first.scores == again.scores


@pytest.mark.parametrize(
    "entry",
    [
        {"method": "logistic", "tune_threshold": True},
        {"method": "logistic", "search": {"class_weight": ["balanced", "None"]}},
        {"method": "auto", "params": {"budget": 0.1}},
    ],
)
def test_a_method_aims_at_an_own_metric_as_at_a_built_in_one(entry, workspace, own):
    dataset = ingested(claims(), workspace, target="outcome")
    ours, theirs, other = (
        evaluated(dataset, entry, workspace, metric=metric).scores
        for metric in ("f1", f"{own}:f1", f"{own}:quiet")
    )
    assert theirs["f1"] == ours["f1"]
    default = evaluated(dataset, entry, workspace, metric="gmean").scores
    assert np.mean([*other["specificity"].values()]) > np.mean([*default["specificity"].values()])


def test_an_own_metric_sees_the_positive_class_as_1():
    rng = np.random.default_rng(0)
    truth, predicted = rng.integers(2, size=(2, 50))
    probabilities = rng.dirichlet([1, 1], 50)
    labelled = LabelledPredictions(truth, Predictions(predicted, probabilities), positive=0)
    of_labels = metric_from(lambda y_true, y_pred: fbeta_score(y_true, y_pred, beta=2), "f2")
    assert of_labels.score(labelled) == fbeta_score(truth, predicted, beta=2, pos_label=0)
    of_scores = metric_from(lambda y_true, y_score: y_true @ y_score, "sum")
    assert of_scores.score(labelled) == pytest.approx(probabilities[truth == 0, 0].sum())


def test_an_own_metric_has_a_name_of_its_own_and_a_direction(own):
    study = study_of("cart", metric=f"{own}:gmean")
    name, metric = next(iter(study_metrics(validated(dict(study))).items()))
    assert (name, metric.higher_is_better) == ("own_gmean", False)
    with pytest.raises(InputError, match="must be a function"):
        study_metrics(study_of("cart", metric="os.path:basename"))


def test_a_study_can_give_every_data_set_its_noise():
    datasets = ["glass", {"catalogue": "pima", "label_noise": 0.3}]
    study = validated({"datasets": datasets, "label_noise": [0, 0.1]})
    assert [spec.label_noise for spec in study.datasets] == [0, 0.1, 0.3]


def test_a_suite_stands_for_its_data_sets(tmp_path):
    (tmp_path / "study.toml").write_text('suite = "keel"')
    datasets = load_study(tmp_path / "study.toml").datasets
    assert len({look_up(spec.catalogue, "keel").bundled for spec in datasets}) == 44
    assert look_up("glass1", "bundled").counts == {"negative": 138, "positive": 76}
    assert look_up("pima", "fsvm").full_name == "bundled/pima"
