"""The flow, against a real Prefect server and real MLflow stores."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import httpx
import mlflow
import numpy as np
import pandas as pd
import pytest
from live import study, task_runs_of, tracked
from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter
from sklearn.naive_bayes import GaussianNB

import skewbench
from helpers import claims, wait_for
from skewbench.flows import benchmark
from skewbench.flows.pipeline import StudyFailed
from skewbench.tasks.processes import SupervisedProcess
from skewbench.tasks.pruning import prune
from skewbench.tasks.workspace import Workspace

pytestmark = pytest.mark.usefixtures("prefect_api")
HOSTILE = "<b>a_b&c%"
MIXED = study(
    {"method": "whmboost", "name": HOSTILE},
    "dec",
    "meboost",
    datasets=["claims.csv", "new-thyroid"],
)
TWINS = study({"method": "logistic", "name": "twin", "params": {"C": 1.1}}, "logistic", repeats=10)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    claims(300).to_csv("claims.csv", index=False)


@pytest.fixture(scope="module")
def one_run(prefect_api, tmp_path_factory):
    """Its folder and summary, for the tests that only look."""
    with chdir(folder := tmp_path_factory.mktemp("one-run")):
        claims(300).to_csv("claims.csv", index=False)
        return folder, benchmark(MIXED, jobs=2, out=Path("out"))


@pytest.fixture
def summary(one_run, monkeypatch):
    monkeypatch.chdir(one_run[0])
    return one_run[1]


def child_run(method, dataset):
    (child,) = (run for run in tracked()[1] if run.info.run_name == f"{method} on {dataset}")
    return child


def test_a_run_counts_its_trials_and_escapes_its_names(summary):
    assert summary.trials == {"computed": 15, "reused": 0, "failed": 0, "skipped": 3}
    assert not summary.warnings and "<b>" not in summary.report.read_text()
    ranks = json.loads(Path("out/comparison.json").read_text())["mauc"]["ranks"]
    assert ranks.keys() >= {HOSTILE, "dec"}


def test_prefect_has_every_task_and_artifact(summary):
    with get_client(sync_client=True) as client:
        own = FlowRunFilter(id={"any_": [summary.prefect_flow_run_id]})
        keys = {each.key for each in client.read_artifacts(flow_run_filter=own)}
    assert keys == {"progress", "mlflow", "report", "ranking-study"}
    task_runs = task_runs_of(summary.prefect_flow_run_id)
    stages = Counter(each.name.split()[0] for each in task_runs if each.state.is_completed())
    once = Counter(["compare", "decide", "report", "publish"])
    assert stages >= once + Counter(ingest=2, split=2, train=6, score=2, track=4)


def test_mlflows_parent_has_the_flow_runs_name_its_report_and_its_children(summary):
    client, runs = tracked()
    with get_client(sync_client=True) as prefect:
        name = prefect.read_flow_run(summary.prefect_flow_run_id).name
    assert client.get_run(summary.mlflow_run_id).info.run_name == name != "study"
    assert "report.html" in [each.path for each in client.list_artifacts(summary.mlflow_run_id)]
    parents = Counter((run.data.tags.get("mlflow.parentRunId"), run.info.status) for run in runs)
    assert parents == {(summary.mlflow_run_id, "FINISHED"): 6, (None, "FINISHED"): 1}


def test_mlflows_children_have_the_scores_that_were_written(summary):
    scores = pd.read_csv("out/scores.csv").query("metric == 'gmean'")
    for (method, dataset), own in scores.groupby(["method", "dataset"]):
        child = child_run(method, dataset)
        assert child.data.metrics["gmean"] == pytest.approx(own["score"].mean())
        history = tracked()[0].get_metric_history(child.info.run_id, "split/gmean")
        by_split = dict(own[["split", "score"]].values)
        assert {each.step: each.value for each in history} == pytest.approx(by_split)


def test_each_child_names_its_data_and_lasts_as_long_as_its_fits(summary):
    for method, dataset in pd.read_csv("out/scores.csv").groupby(["method", "dataset"]).groups:
        child = child_run(method, dataset)
        assert [each.dataset.name for each in child.inputs.dataset_inputs] == [dataset]
        seconds = (child.info.end_time - child.info.start_time) / 1e3
        assert 3 <= (seconds + 0.001) / child.data.metrics["fit_seconds"] < 30


def test_a_model_loads_from_its_run_the_registry_and_the_folder(summary):
    script = (
        "import sys, mlflow, pandas; rows = pandas.read_csv('claims.csv', keep_default_na=False)\n"
        "mlflow.set_tracking_uri('sqlite:///.skewbench/mlflow.db')\n"
        "for uri in sys.argv[1:]:\n"
        "    print((mlflow.pyfunc.load_model(uri).predict(rows) == rows['outcome']).mean())"
    )
    run = child_run("dec", "claims").info.run_id
    uris = [f"runs:/{run}/model", "models:/study-claims@champion", "out/models/claims"]
    printed = subprocess.check_output([sys.executable, "-c", script, *uris], text=True).split()
    assert len(printed) == 3 and min(map(float, printed)) > 0.8


def test_fresh_trials_score_alike_on_any_number_of_workers(one_run):
    shutil.copytree(
        one_run[0] / ".skewbench/checkpoints",
        Workspace.open(".skewbench").root / "checkpoints",
        dirs_exist_ok=True,
    )
    assert benchmark(MIXED, jobs=1, fresh=True, out=Path("out")).trials["computed"] == 15
    assert Path("out/scores.csv").read_bytes() == (one_run[0] / "out/scores.csv").read_bytes()


def champion(workspace=".skewbench"):
    return tracked(workspace)[0].get_model_version_by_alias("study-claims", "champion")


@pytest.fixture(scope="module")
def reruns(prefect_api, tmp_path_factory):
    """A weak method; then a better one beside it; then labels that are noise."""
    stump = {"method": "samme", "params": {"n_estimators": 1, "estimator__max_depth": 1}}
    seen, table = SimpleNamespace(folder=tmp_path_factory.mktemp("reruns")), claims(300)
    with chdir(seen.folder):
        table.to_csv("claims.csv", index=False)
        benchmark(study(stump, repeats=10), jobs=1)
        seen.added = benchmark(study(stump, "logistic", repeats=10), jobs=1)
        seen.runs, seen.champions = tracked()[1], [champion()]
        noise = np.random.default_rng(0).permutation(table["outcome"].tolist())
        table.assign(outcome=noise).to_csv("claims.csv", index=False)
        seen.worse = benchmark(TWINS, jobs=1)
        seen.champions.append(champion())
    return seen


def test_a_rerun_computes_only_the_method_that_was_added(reruns):
    assert (reruns.added.trials["computed"], reruns.added.trials["reused"]) == (10, 10)
    assert sorted(run.data.tags.get("reused", "") for run in reruns.runs)[-2:] == ["false", "true"]


def test_a_better_method_becomes_the_champion_and_an_equal_one_does_not(reruns):
    found = [(each.tags["method"], str(each.version)) for each in reruns.champions]
    assert found == [("logistic", "2"), ("logistic", "3")]


def test_a_fall_is_reported_with_its_cause_and_emits_an_event(reruns, prefect_api):
    changes = reruns.worse.changes
    assert changes.data == ["claims"]
    assert [(move.method, move.is_regression) for move in changes.moves] == [("logistic", True)]
    query = {"filter": {"event": {"name": ["skewbench.regression"]}}}
    (event,) = wait_for(
        lambda: httpx.post(f"{prefect_api}/events/filter", json=query).json()["events"]
    )
    assert event["payload"]["moves"][0]["dataset"] == "claims"


def test_a_pruned_workspace_keeps_all_that_its_last_run_needs_even_once_moved(reruns, monkeypatch):
    monkeypatch.chdir(reruns.folder)
    assert (prune(Workspace.open(".skewbench"), keep=1).runs, len(tracked()[1])) == (2, 3)
    checkpoints, models = "checkpoints/*", "mlflow-artifacts/models/*/*/MLmodel"
    kept = [len(list(Path(".skewbench").glob(each))) for each in (checkpoints, models)]
    assert kept == [2 * 11 + 1, 2]  # one trial is on the latest rows

    shutil.move(".skewbench", "moved")
    unchanged = benchmark(TWINS, workspace=Path("moved"), jobs=1)
    assert (unchanged.trials["computed"], unchanged.changes.moves) == (0, [])
    model = Path(champion("moved").source.removeprefix("file://"), "MLmodel")
    assert len(tracked("moved")[1]) == 6 and model.exists()


def test_a_failing_method_fails_the_flow_but_not_the_report():
    broken = {"method": "logistic", "name": "broken", "params": {"C": -1}}
    with pytest.raises(StudyFailed, match="'broken'") as caught:
        benchmark(study("logistic", broken), jobs=1)
    summary = caught.value.summary
    assert (summary.trials["computed"], summary.trials["failed"]) == (3, 3)
    assert "InvalidParameterError" in summary.report.read_text()
    assert Counter(run.info.status for run in tracked()[1]) == {"FAILED": 2, "FINISHED": 1}


def test_one_call_from_a_data_frame(prefect_api, monkeypatch):
    class InNotebook(GaussianNB):
        pass

    monkeypatch.setenv("PREFECT_API_URL", prefect_api)
    methods = {"mine": InNotebook(), "theirs": GaussianNB(), "linear": "logistic"}
    results = skewbench.evaluate(claims(), "outcome", methods, repeats=3, control="mine", jobs=1)
    means = results.scores.pivot_table("score", "metric", "method")
    assert means["mine"].equals(means["theirs"]) and len(means) >= 10
    versus = results.comparison.query("metric == 'mauc'").set_index("method")
    assert versus.loc["theirs", "p"] == 1 and set(versus["control"]) == {"mine"}


@pytest.mark.slow
def test_a_later_run_logs_what_an_unreachable_mlflow_missed(monkeypatch, tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    uri = f"http://me:hunter2@127.0.0.1:{port}"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    first = benchmark(study("logistic"), jobs=1)
    assert first.trials["computed"] == 3 and "later run" in first.warnings[0]
    tracks = [run for run in task_runs_of(first.prefect_flow_run_id) if "track" in run.name]
    assert [(run.state_name, run.run_count) for run in tracks] == [("Failed", 3)] * 2
    assert not any("hunter2" in run.state.message for run in tracks)
    command = [sys.executable, "-m", "mlflow", "server", "--workers", "1", "--port", str(port)]
    server = SupervisedProcess([*command, "--backend-store-uri", f"sqlite:///{tmp_path}/team.db"])
    try:
        wait_for(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
        second = benchmark(study("logistic"), jobs=1)
        assert second.trials["reused"] == 3 and not second.warnings
        assert uri.partition("@")[2] not in capsys.readouterr().out
        runs = mlflow.MlflowClient(uri).search_runs(["1"])
        assert [run.info.status for run in runs] == ["FINISHED"] * 4
        assert len(mlflow.MlflowClient(uri).search_logged_models(["1"])) == 1
        for child in (run.info.run_id for run in runs if "method" in run.data.tags):
            files = mlflow.MlflowClient(uri).list_artifacts(child, "model")
            assert "model/MLmodel" in [each.path for each in files]
    finally:
        server.stop()
    assert not any(
        b"hunter2" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()
    )


@pytest.mark.slow
def test_a_full_disk_loses_no_finished_trial(monkeypatch):
    expected = benchmark(
        study("logistic", repeats=6), workspace=Path("other"), out=Path("a"), jobs=1
    )
    save, room = Workspace.save_checkpoint, iter(range(4))

    def until_full(self, outcome, payload):
        if next(room, None) is None:
            Path("/dev/full").write_bytes(payload)
        save(self, outcome, payload)

    with monkeypatch.context() as patch:
        patch.setattr(Workspace, "save_checkpoint", until_full)
        with pytest.raises(OSError, match="No space left"):
            benchmark(study("logistic", repeats=6), jobs=1)
    assert benchmark(study("logistic", repeats=6), out=Path("b"), jobs=1).trials["reused"] == 4
    assert Path("b/scores.csv").read_bytes() == expected.report.with_name("scores.csv").read_bytes()


@pytest.mark.slow
def test_a_dask_cluster_gives_the_local_scores_though_a_worker_is_killed(tmp_path):
    from distributed import LocalCluster

    Path("slow.py").write_text(
        "import time\nfrom sklearn.naive_bayes import GaussianNB\nclass Model(GaussianNB):\n"
        "    def fit(self, X, y):\n        time.sleep(0.5)\n        return super().fit(X, y)\n"
    )
    plan = study("whmboost", f"{tmp_path}/slow.py:Model", repeats=12)
    benchmark(plan, workspace=Path("local"), out=Path("a"))
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": "dask"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:

        def kill_one_midway():
            wait_for(lambda: len(list(Path(".skewbench").glob("checkpoints/*.zip"))) > 5)
            os.kill(cluster.workers[0].pid, signal.SIGKILL)

        with ThreadPoolExecutor() as threads:
            killed = threads.submit(kill_one_midway)
            summary = benchmark(plan, dask=cluster.scheduler_address, out=Path("b"))
            killed.result()
    assert summary.trials["computed"] == 24
    assert Path("a/scores.csv").read_bytes() == Path("b/scores.csv").read_bytes()


@pytest.mark.slow
def test_dask_workers_that_join_after_the_run_began_are_all_given_work(tmp_path):
    from distributed import LocalCluster

    Path("meeting").mkdir()
    Path("together.py").write_text(TOGETHER.format(meeting=str(tmp_path / "meeting")))
    methods = [{"method": f"{tmp_path}/together.py:Model", "name": name} for name in "abcd"]
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": "dask"}
    with LocalCluster(n_workers=0, threads_per_worker=2, **options) as cluster:

        def join_late():
            wait_for(lambda: cluster.scheduler.tasks)
            cluster.scale(2)

        with ThreadPoolExecutor() as threads:
            joined = threads.submit(join_late)
            summary = benchmark(study(*methods, repeats=1), dask=cluster.scheduler_address)
            joined.result()
    assert not summary.failures and len(list(Path("meeting").iterdir())) == 4


TOGETHER = """
import os, time
from pathlib import Path
from sklearn.naive_bayes import GaussianNB

class Model(GaussianNB):
    def fit(self, X, y):
        Path({meeting!r}, str(os.getpid())).touch()
        deadline = time.monotonic() + 90
        while len(os.listdir({meeting!r})) < 4:
            assert time.monotonic() < deadline, "Four fits never ran at once."
            time.sleep(0.1)
        return super().fit(X, y)
"""

FAULTY = """
import os, time
from pathlib import Path
from sklearn.naive_bayes import GaussianNB

class Model(GaussianNB):
    def fit(self, X, y):
        for fuse in sorted(Path("fuses").glob("*"))[:1]:
            fault = fuse.read_text()
            fuse.unlink()
            exec(fault)
        return super().fit(X, y)
"""
FAULTS = ["1 / 0", "time.sleep(600)", "hoard = b'x' * 10**9; time.sleep(600)", "os._exit(3)"]


@pytest.mark.slow
def test_faults_within_trials_and_a_damaged_checkpoint_change_no_score(tmp_path):
    Path("faulty.py").write_text(FAULTY)
    Path("fuses").mkdir()
    limits = {"time_limit": 10, "memory_limit_mb": 900}
    plan = study(f"{tmp_path}/faulty.py:Model", repeats=9).model_copy(update=limits)
    benchmark(plan, workspace=Path("calm"), out=Path("a"), jobs=1)
    for number, fault in enumerate(FAULTS):
        Path("fuses", str(number)).write_text(fault)
    with pytest.raises(StudyFailed) as caught:
        benchmark(plan, jobs=1)
    report = caught.value.summary.report.read_text()
    assert all(cause in report for cause in ("ZeroDiv", "time limit", "memory limit"))
    earliest = min(Path(".skewbench/checkpoints").iterdir(), key=lambda path: path.stat().st_mtime)
    earliest.write_bytes(earliest.read_bytes()[:-40])
    trials = benchmark(plan, out=Path("b"), jobs=1).trials
    assert (trials["computed"], trials["reused"]) == (4, 5)
    assert Path("a/scores.csv").read_bytes() == Path("b/scores.csv").read_bytes()
