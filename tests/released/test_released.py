"""What each release stored still opens. `save.py` made the archives."""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import mlflow
import pandas as pd
import pytest

from skewbench.cli import main
from skewbench.flows import benchmark
from skewbench.tasks.model.storage import load_model
from skewbench.tasks.workspace import Workspace

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))
SAVED_IN = "/tmp/skewbench-fixture"


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name.partition(".")[0])
def stored(request, tmp_path, monkeypatch):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def as_if_saved_here(folder):
    """Or the workspace would count as moved, and get a new MLflow store."""
    (folder / ".skewbench/mlflow.home").write_text(str(folder / ".skewbench"))
    columns = {
        "experiments": ["artifact_location"],
        "runs": ["artifact_uri"],
        "logged_models": ["artifact_location"],
        "model_versions": ["source", "storage_location"],
    }
    with closing(sqlite3.connect(folder / ".skewbench/mlflow.db")) as store, store:
        for table, name in [(each, name) for each in columns for name in columns[each]]:
            query = f"update {table} set {name} = replace({name}, ?, ?)"
            store.execute(query, [SAVED_IN, str(folder)])


def test_its_models_predict_as_they_did(stored):
    rows = pd.read_csv("new.csv", dtype=str, keep_default_na=False)
    expected = json.loads(Path("expected.json").read_text())
    assert len(expected) > 30
    for name, table in expected.items():
        is_pickled = name.startswith("own-class")
        found = load_model(Path("models", name), trust=is_pickled).predict_table(rows)
        # Boosted SVMs and trees work in single precision, which varies with the processor.
        pd.testing.assert_frame_equal(found, pd.DataFrame(table), atol=1e-6, obj=name)


def test_its_model_folder_serves_the_command_and_mlflow(stored):
    assert main(["predict", "results/weekly/models/two", "new.csv", "--out", "out.csv"]) == 0
    model = mlflow.pyfunc.load_model("results/weekly/models/two")
    labels = model.predict(pd.read_csv("new.csv", keep_default_na=False))
    assert list(labels) == pd.read_csv("out.csv")["prediction"].tolist()


@pytest.mark.parametrize("is_moved", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_its_workspace_keeps_its_history_runs_and_champion(stored, prefect_api, is_moved):
    if not is_moved:
        as_if_saved_here(stored)
    workspace = Workspace.open(".skewbench")
    earlier = [workspace.load_run(heading.id) for heading in workspace.runs()]
    assert [len(run.evaluations) for run in earlier] == [2, 2]
    # Without the champion's method, so that its old model must stand.
    Path("weekly.toml").write_text('datasets = ["two.csv"]\nmethods = ["samme"]\n')
    summary = benchmark("weekly.toml", jobs=1)
    assert summary.changes.previous_run == earlier[-1].id and not summary.warnings
    champion = workspace.load_run(summary.prefect_flow_run_id).champions["two"]
    assert (champion.method, champion.model) == ("logistic", earlier[-1].champions["two"].model)

    uri = f"sqlite:///{stored}/.skewbench/mlflow.db"
    client = mlflow.MlflowClient(uri, uri)
    runs = client.search_runs([client.get_experiment_by_name("weekly").experiment_id])
    assert [run.info.status for run in runs] == ["FINISHED"] * (3 + 3 + 2)
    version = client.get_model_version_by_alias("weekly-two", "champion")
    assert version.tags["method"] == "logistic"
    source = client.get_model_version_download_uri(version.name, version.version)
    assert len(mlflow.pyfunc.load_model(source).predict(pd.read_csv("new.csv"))) == 12
