"""Every method on awkward tables; and what a trial may reuse."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn.naive_bayes import GaussianNB

from helpers import EVERY_METHOD, blobs, claims, evaluated, ingested
from skewbench.algorithms import FuzzySVC
from skewbench.tasks.methods.own_code import libraries_in, pickled
from skewbench.tasks.methods.registry import METHODS
from skewbench.tasks.model.encoder import snap_categories
from skewbench.tasks.study import Splitting
from skewbench.tasks.train import search
from skewbench.tasks.train.assignment import most_typical
from skewbench.tasks.train.payload import unpack_predictions, unpack_search
from skewbench.tasks.workspace import Workspace

RNG = np.random.default_rng(0)


def table(X, y):
    return pd.DataFrame(X).add_prefix("x").assign(label=y)


def quick(name):
    """The method at a small size."""
    estimator = METHODS[name].estimator
    if "FuzzySVCCV" in estimator:
        return {"method": name, "params": {"Cs": [2, 64], "gammas": [0.05, 0.5], "decays": [0.5]}}
    size = {"logistic": {}, "knn": {}, "cart": {}, "hist-gb": {"max_iter": 5}, "auto": {}}.get(
        name, {"n_estimators": 5}
    )
    return {"method": name, "params": size}


TINY_X, TINY_Y = blobs([30, 6, 2, 1])
AWKWARD = {
    "tiny classes": table(TINY_X, np.array([1, 2, 5, 7])[TINY_Y]),
    "two rare rows": table(*blobs([28, 2])),
    "constant": table(np.ones((20, 1)), [0] * 2 + [1] * 18),
    "nominal": table(RNG.choice(list("abcdef"), (40, 3)), RNG.choice(["NA", "None"], 40)),
    "nearly blank column": claims(50).assign(age=[30.0] + [np.nan] * 49),
}


@pytest.mark.parametrize("method", EVERY_METHOD.values())
def test_no_awkward_table_sinks_a_method(workspace, method):
    for name, frame in AWKWARD.items():
        dataset = ingested(frame, workspace)
        result = evaluated(dataset, quick(method), workspace, repeats=1)
        assert not result.training.failures, name
        if METHODS[method].two_classes_only and len(dataset.classes) > 2:
            assert result.training.trials[0].status == "skipped"
            continue
        assert np.isfinite([list(each.values()) for each in result.scores.values()]).all(), name
        predictions = unpack_predictions(workspace.payload(result.training.trials[0].key))
        assert predictions.probabilities.shape[1] == len(dataset.classes)
        np.testing.assert_allclose(predictions.probabilities.sum(axis=1), 1)


@pytest.mark.parametrize(
    "method", [each for name, each in EVERY_METHOD.items() if not METHODS[name].sees_test_rows]
)
def test_pure_noise_scores_no_better_than_chance(workspace, method):
    means = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        frame = table(rng.normal(size=(240, 2)), rng.permutation(np.arange(240) % 4 == 0)).assign(
            town=[f"t{n}" for n in rng.integers(60, size=240)],
            notes=[" ".join(f"w{n}" for n in rng.integers(150, size=8)) for _ in range(240)],
        )
        plan = Splitting(kind="kfold", folds=2, repeats=1, inner_folds=3)
        result = evaluated(ingested(frame, workspace), quick(method), workspace, splitting=plan)
        means.append(result.mean("mauc"))
    assert np.mean(means) < 0.58  # four standard errors


def test_choosing_on_the_test_rows_does_score_on_noise_and_is_not_ranked(workspace):
    frame = table(RNG.normal(size=(100, 4)), np.arange(100) % 4 == 0)
    result = evaluated(ingested(frame, workspace), "whmboost-on-test", workspace, repeats=6)
    assert result.mean("mauc") > 0.55 and not result.training.ranked


def test_a_class_missing_from_training_keeps_its_column(workspace):
    frame = table(*blobs([40, 30, 3])).assign(day=np.r_[np.arange(70) % 10, 9, 9, 9])
    result = evaluated(ingested(frame, workspace, time="day"), "logistic", workspace)
    last = result.training.trials[-1]
    assert "'2' has no training rows" in last.notes[0]
    assert not unpack_predictions(workspace.payload(last.key)).probabilities[:, 2].any()


def test_text_is_learned_from_and_many_categories_stay_narrow(workspace):
    is_fraud = RNG.random(3000) < 0.2
    words = [" ".join(f"w{n}" for n in RNG.integers(500, size=6)) for _ in is_fraud]
    notes = [
        f"{text} {'staged' if fraud else 'wet'} crash"
        for text, fraud in zip(words, is_fraud, strict=True)
    ]
    towns = [f"t{n}" for n in RNG.integers(2000, size=3000)]
    dataset = ingested(pd.DataFrame({"notes": notes, "town": towns, "label": is_fraud}), workspace)
    assert dataset.columns == {"notes": "text", "town": "categorical"} and dataset.width < 70
    assert evaluated(dataset, "logistic", workspace, repeats=1).mean("mauc") > 0.99


@pytest.mark.parametrize(
    "sampler", ["SMOTE", "SMOTETomek", "RandomUnderSampler", "AverageSizeBalancer"]
)
def test_a_sampler_a_search_and_a_threshold_combine(workspace, sampler):
    method = {
        "method": "logistic",
        "sampler": sampler,
        "search": {"C": [0.1, 10]},
        "tune_threshold": True,
    }
    for frame in (claims(), AWKWARD["tiny classes"]):
        training = evaluated(ingested(frame, workspace), method, workspace, repeats=1).training
        assert not training.failures and training.model.chosen.keys() == {"C"}


def test_an_svm_after_a_sampler_is_not_tuned_on_copies_of_its_training_rows(workspace):
    """Such tuning rewards a kernel narrow enough to memorise the rare rows."""
    y = np.repeat([0, 1], [270, 30])
    X = np.random.default_rng(0).normal(size=(300, 20)) + 0.4 * y[:, None]
    method, plan = (
        {"method": "svm", "sampler": "RandomOverSampler"},
        Splitting(repeats=2, inner_folds=2),
    )
    dataset = ingested(table(X, y), workspace)
    result = evaluated(dataset, method, workspace, metric="gmean", splitting=plan)
    assert result.mean("gmean") > 0.6  # the best possible is 0.81


@pytest.mark.parametrize(
    ("sampler", "is_compiled"), [("SMOTE", False), ("AverageSizeBalancer", True)]
)
def test_numba_is_among_a_trials_libraries_only_if_it_is_used(workspace, sampler, is_compiled):
    method = {"method": "logistic", "sampler": sampler}
    training = evaluated(ingested(claims(), workspace), method, workspace, repeats=1).training
    assert ("numba" in training.libraries) == is_compiled


def test_smotenc_is_told_which_columns_are_categories(workspace):
    method = {"method": "logistic", "sampler": "SMOTENC"}
    assert evaluated(ingested(claims(), workspace), method, workspace).mean("mauc") > 0.8


def test_an_estimator_object_is_keyed_by_the_libraries_that_it_names():
    assert "imbalanced-learn" not in libraries_in(pickled(GaussianNB()))
    found = libraries_in(pickled(make_pipeline(SMOTE(), FuzzySVC())))
    assert found.keys() >= {"imbalanced-learn", "skewbench"}


def test_blended_categories_are_snapped_back():
    X = np.array([[0.5, 0.3, 0.7], [0.5, 0.2, 0.0]])
    assert snap_categories(X, None, [[1, 2]])[0].tolist() == [[0.5, 0, 1], [0.5, 0, 0]]


def test_a_search_picks_the_setting_that_works(workspace):
    method = {"method": "sklearn.svm:SVC", "search": {"gamma": [1e4, 0.1, 1e5]}}
    result = evaluated(ingested(claims(), workspace), method, workspace)
    assert [trial.chosen for trial in result.training.trials] == [{"gamma": 0.1}] * 2
    predictions = unpack_predictions(workspace.payload(result.training.trials[0].key))
    # SVC has no probabilities, so it is ranked by its decisions, and calibrated for log loss.
    assert predictions.ranking_scores.min() < 0 < predictions.probabilities.min()


def only_for_the_threshold(method, tried, *rest, calibrate, real=search.out_of_fold):
    assert len(tried) == 1
    return real(method, tried, *rest, calibrate=calibrate)


@pytest.mark.parametrize("method", ["logistic", "dec"])
def test_another_metric_reuses_the_search_and_gets_the_same_result(
    workspace, tmp_path, monkeypatch, method
):
    spec = {"method": method, "search": {"C": [1e-3, 1, 100]}, "tune_threshold": True}
    elsewhere = Workspace.open(tmp_path / "elsewhere")
    alone = evaluated(ingested(claims(), elsewhere), spec, elsewhere, metric="mcc")
    dataset = ingested(claims(), workspace)
    first = evaluated(dataset, spec, workspace, metric="mauc").training.trials[0]
    monkeypatch.setattr(search, "out_of_fold", only_for_the_threshold)
    second = evaluated(dataset, spec, workspace, metric="mcc")
    assert second.scores == alone.scores and not second.training.failures
    spared = unpack_search(workspace.payload(first.key)).seconds
    assert second.training.trials[0].seconds["fit"] > spared > 0


def test_a_method_can_be_exempt_from_the_budget(workspace):
    method = {"method": "logistic", "on_budget": False}
    result = evaluated(ingested(claims(), workspace), method, workspace, tuning_budget=3)
    assert result.training.model.chosen == {}


@pytest.mark.parametrize(
    "method",
    [each for name, each in EVERY_METHOD.items() if METHODS[name].space] + ["fsvm-cen-exp"],
)
def test_every_search_space_fits_its_method(workspace, method):
    plan = Splitting(repeats=1, inner_folds=2)
    dataset = ingested(claims(60), workspace)
    training = evaluated(dataset, method, workspace, tuning_budget=1, splitting=plan).training
    assert not training.failures and set(training.model.chosen) == (
        set(METHODS[method].space) or {"C", "gamma", "decay"}
    )


def test_only_what_changed_is_computed_again(workspace, tmp_path):
    (tmp_path / "depths.py").write_text("DEPTH = 2\n")
    (tmp_path / "mine.py").write_text(
        "from sklearn.tree import DecisionTreeClassifier\nfrom depths import DEPTH\n"
        "def Model():\n    return DecisionTreeClassifier(max_depth=DEPTH)\n"
    )
    dataset, mine = ingested(claims(), workspace), f"{tmp_path}/mine.py:Model"

    def reused(method=mine, data=dataset, **settings):
        trials = evaluated(data, method, workspace, **settings).training.trials
        assert all(trial.status == "completed" for trial in trials)
        return [trial.reused for trial in trials]

    assert reused() == [False, False]
    assert reused({"method": mine, "name": "renamed"}, repeats=3) == [True, True, False]
    assert reused(seed=1) == reused({"method": mine, "params": {"max_depth": 3}}) == [False, False]
    assert reused(data=ingested(claims(seed=1), workspace)) == [False, False]
    damaged = workspace.checkpoint(evaluated(dataset, mine, workspace).training.trials[1].key)
    content = bytearray(damaged.read_bytes())
    content[len(content) // 2] ^= 1
    damaged.write_bytes(content)
    assert reused() == [True, False]
    (tmp_path / "depths.py").write_text("DEPTH = 4\n")
    assert reused() == [False, False]


def test_the_refit_takes_a_choice_that_a_split_made():
    choices = [{"C": 2, "gamma": 8}, {"C": 4, "gamma": 4}, {"C": 1000, "gamma": 0.1}]
    assert most_typical(choices) == {"C": 4, "gamma": 4}
