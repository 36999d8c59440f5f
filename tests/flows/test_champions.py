"""Which model is where, in the output folder, MLflow's registry and the report; and pruning."""

import json
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from live import OBEDIENT, query, study, tracked
from mlflow.entities import ViewType
from mlflow.models import Model

from helpers import claims
from skewbench.flows import benchmark
from skewbench.flows.pipeline import StudyFailed
from skewbench.tasks.pruning import prune
from skewbench.tasks.workspace import Workspace

pytestmark = pytest.mark.usefixtures("prefect_api")
OUT = Path("results/study")
GUESS = {"method": "sklearn.dummy:DummyClassifier", "name": "guess"}


@pytest.fixture(autouse=True)
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    claims(300).to_csv("claims.csv", index=False)
    Path("mine.py").write_text(OBEDIENT)
    return {"method": f"{tmp_path}/mine.py:Model", "name": "mine"}


def method_in(folder):
    return Model.load(str(folder)).metadata["method"]


def champion():
    return tracked()[0].get_model_version_by_alias("study-claims", "champion")


def test_a_champion_that_fails_stays_everywhere_and_its_page_says_why(mine):
    benchmark(study(mine, GUESS), jobs=1)
    model = (OUT / "models/claims/data/model.zip").read_bytes()
    Path("broken").touch()
    claims(300, seed=1).to_csv("claims.csv", index=False)
    with pytest.raises(StudyFailed):
        benchmark(study(mine, GUESS), jobs=1)
    assert (OUT / "models/claims/data/model.zip").read_bytes() == model
    assert method_in(OUT / "models/claims") == champion().tags["method"] == "mine"
    for text in ((OUT / "report.html").read_text(), champion().description):
        assert "its earlier model stays" in text
    assert not (OUT / "earlier-models").exists()

    client, version = tracked()[0], champion()
    logged = client.get_logged_model(
        client.get_run(version.run_id).outputs.model_outputs[0].model_id
    )
    registered = json.loads(logged.tags["mlflow.modelVersions"])
    assert (logged.name, registered[0]["name"]) == ("mine on claims", "study-claims")
    assert "mauc" in {each.key for each in logged.metrics} and "amount" in version.description
    snippet = textwrap.dedent(version.description.split("\n\n")[1])
    printed = subprocess.check_output([sys.executable, "-P", "-c", snippet], cwd="/", text=True)
    assert printed.strip() in ("['None']", "['fraud']")


@pytest.mark.slow
def test_models_that_are_not_current_are_set_aside_and_none_is_lost():
    benchmark(study("logistic", datasets=["claims.csv", "glass"]), jobs=1)
    glass = (OUT / "models/glass/data/model.zip").read_bytes()
    (OUT / "notes.txt").write_text("mine")
    summary = benchmark(study(GUESS), jobs=1)
    assert [each.name for each in (OUT / "models").iterdir()] == ["claims"]
    (aside,) = (OUT / "earlier-models").iterdir()
    assert (aside / "data/model.zip").read_bytes() == glass and aside.name in summary.notes[0]
    # The study was narrowed by choice: the folder follows it, and the registry does not.
    assert (method_in(OUT / "models/claims"), champion().tags["method"]) == ("guess", "logistic")
    assert "registry is still logistic" in summary.report.read_text()

    shutil.rmtree(".skewbench")
    benchmark(study("samme"), workspace=Path("another"), jobs=1)
    assert sorted(map(method_in, (OUT / "earlier-models").iterdir())) == ["guess", "logistic"]
    assert (OUT / "notes.txt").read_text() == "mine"


@pytest.mark.slow
def test_a_childs_parameters_include_the_defaults():
    benchmark(study("whmboost"), jobs=1)
    (child,) = (run for run in tracked()[1] if run.data.tags.get("method"))
    assert int(child.data.params["n_estimators"]) > 1
    assert any("depth" in name for name in child.data.params)


@pytest.mark.slow
def test_prune_spares_mlflows_bin_and_the_parent_of_a_champion():
    first, *_ = (benchmark(study("logistic", GUESS), jobs=1) for _ in range(3))
    client, _ = tracked()
    binned, other = client.create_experiment("binned"), client.create_experiment("other")
    runs = [client.create_run(each).info.run_id for each in (binned, other)]
    model = client.create_logged_model(other).model_id
    client.delete_experiment(binned)
    client.delete_run(runs[1])
    client.delete_logged_model(model)

    pruned = prune(Workspace.open(".skewbench"), keep=1)
    assert (pruned.runs, pruned.trouble) == (2, None)
    assert [each.name for each in client.search_experiments(ViewType.DELETED_ONLY)] == ["binned"]
    assert [client.get_run(each).info.lifecycle_stage for each in runs] == ["deleted"] * 2
    assert query(
        ".skewbench/mlflow.db", f"select name from logged_models where model_id = '{model}'"
    )
    parent = client.get_run(client.get_run(champion().run_id).data.tags["mlflow.parentRunId"]).info
    assert (parent.run_id, parent.lifecycle_stage) == (first.mlflow_run_id, "active")
    assert len(tracked()[1]) == 6

    claims(300, seed=1).to_csv("claims.csv", index=False)
    benchmark(study("logistic", GUESS), jobs=1, keep_runs=1)
    assert len(tracked()[1]) == 3, "once the alias has moved on, they go too"
