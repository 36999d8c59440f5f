"""A model that has not changed is logged to MLflow once, and every run can still load it."""

import shutil
from pathlib import Path

import pytest
from live import study, tracked
from mlflow.artifacts import download_artifacts

from helpers import claims
from skewbench.flows import benchmark
from skewbench.tasks.model.storage import load_model
from skewbench.tasks.pruning import prune
from skewbench.tasks.track.location import own_store
from skewbench.tasks.workspace import Workspace

pytestmark = pytest.mark.usefixtures("prefect_api")
GUESS = {"method": "sklearn.dummy:DummyClassifier", "name": "guess"}


@pytest.fixture(autouse=True)
def table():
    claims(300).to_csv("claims.csv", index=False)


def children_of_a_run(*methods, **options):
    parent = benchmark(study(*methods), jobs=1, **options).mlflow_run_id
    own = (run for run in tracked()[1] if run.data.tags.get("mlflow.parentRunId") == parent)
    return {run.data.tags["method"]: tracked()[0].get_run(run.info.run_id) for run in own}


def logged_models():
    client, runs = tracked()
    return client.search_logged_models([runs[0].info.experiment_id])


def answers(child):
    store = own_store(Workspace.open(".skewbench"))
    folder = download_artifacts(f"runs:/{child.info.run_id}/model", tracking_uri=store)
    return load_model(folder).predict_table(claims(50))


def test_a_rerun_uses_the_model_that_was_logged_and_is_recorded_in_full():
    first, again = (children_of_a_run("logistic")["logistic"] for _ in range(2))
    (model,) = logged_models()
    assert [each.model_id for each in again.inputs.model_inputs] == [model.model_id]
    assert model.source_run_id == first.info.run_id == again.data.tags["skewbench.model_run"]
    assert (again.data.metrics, again.data.params) == (first.data.metrics, first.data.params)
    assert answers(again).equals(answers(first))


@pytest.mark.slow
def test_a_model_is_logged_again_if_it_was_refitted_or_lost():
    children_of_a_run("logistic")
    assert children_of_a_run("logistic", fresh=True)["logistic"].outputs.model_outputs
    for model in logged_models():
        tracked()[0].delete_logged_model(model.model_id)
    assert children_of_a_run("logistic")["logistic"].outputs.model_outputs
    shutil.rmtree(".skewbench/mlflow-artifacts")
    assert len(answers(children_of_a_run("logistic")["logistic"])) == 50


@pytest.mark.slow
def test_an_earlier_model_can_become_the_champion():
    children_of_a_run("logistic", GUESS)
    tracked()[0].delete_registered_model("study-claims")
    child = children_of_a_run("logistic", GUESS)["logistic"]
    champion = tracked()[0].get_model_version_by_alias("study-claims", "champion")
    assert champion.run_id == child.info.run_id
    assert Path(champion.source.removeprefix("file://"), "MLmodel").exists()


@pytest.mark.slow
def test_prune_spares_a_model_for_as_long_as_a_run_uses_it():
    first, second, last = (children_of_a_run("logistic", GUESS)["guess"] for _ in range(3))
    assert prune(Workspace.open(".skewbench"), keep=1).trouble is None
    left = {run.info.run_id for run in tracked()[1]}
    assert [each.info.run_id in left for each in (first, second, last)] == [True, False, True]
    assert len(logged_models()) == 2 and len(answers(last)) == 50

    children_of_a_run("logistic", keep_runs=1)
    assert [each.tags["method"] for each in logged_models()] == ["logistic"]


@pytest.mark.slow
def test_prune_leaves_mlflow_alone_while_a_run_could_take_up_a_model():
    first = benchmark(study(GUESS, "logistic"), jobs=1)
    last = benchmark(study("logistic"), jobs=1)
    workspace = Workspace.open(".skewbench")
    with workspace.lock(last.prefect_flow_run_id):
        prune(workspace, keep=1)
    assert not workspace.run(first.prefect_flow_run_id).exists() and len(logged_models()) == 2
    prune(workspace, keep=1)
    assert len(logged_models()) == 1
