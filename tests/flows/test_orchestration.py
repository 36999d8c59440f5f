"""What Prefect does for a run: retries, secrets, custom runs, and its UI's Cancel and Delete."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
from live import OBEDIENT, assert_all_gone, query, start, study, task_runs_of
from prefect import get_client
from prefect.flow_engine import run_flow
from prefect.states import Cancelling

from helpers import claims, skewbench, wait_for
from skewbench.flows import benchmark
from skewbench.tasks.errors import InputError
from skewbench.tasks.processes import SupervisedProcess
from skewbench.tasks.track.addresses import free_port, is_free
from skewbench.tasks.workspace import Workspace

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("prefect_api")]
TABLES = {f"/{seed}.csv": claims(seed=seed).to_csv(index=False).encode() for seed in (1, 2)}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    claims().to_csv("claims.csv", index=False)
    Path("mine.py").write_text(OBEDIENT)
    return tmp_path


@contextmanager
def flaky_host():
    """It answers a table's first request with 503, and only once both tables are asked for."""
    requests, both = Counter(), threading.Barrier(2, timeout=20)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path, _, signature = self.path.partition("?")
            requests[path] += 1
            is_known = path in TABLES and signature == "signature=s3cret"
            if is_known and requests[path] == 1:
                both.wait()
            self.send_response(404 if not is_known else 503 if requests[path] == 1 else 200)
            self.end_headers()
            self.wfile.write(TABLES.get(path, b""))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://me:hunter2@127.0.0.1:{server.server_port}", requests, both
        finally:
            server.shutdown()


def test_downloads_run_side_by_side_are_retried_and_leave_no_secret(prefect_api, folder):
    with flaky_host() as (host, requests, both):
        datasets = [
            {"url": f"{host}{path}?signature=s3cret", "sha256": hashlib.sha256(data).hexdigest()}
            for path, data in TABLES.items()
        ]
        summary = benchmark(study("logistic", datasets=datasets), jobs=1)
        benchmark({"datasets": datasets, "methods": ["logistic"]}, jobs=1)
        absent = {"url": f"{host}/absent.csv", "sha256": "0" * 64}
        with pytest.raises(InputError, match="404"):
            benchmark(study("logistic", datasets=[absent]), jobs=1)
    assert requests == {"/1.csv": 2, "/2.csv": 2, "/absent.csv": 1} and not both.broken
    ingests = [run for run in task_runs_of(summary.prefect_flow_run_id) if "ingest" in run.name]
    assert [(run.state_name, run.run_count) for run in ingests] == [("Completed", 2)] * 2

    kinds = ("flow_runs", "task_runs", "logs", "artifacts")
    stored = [httpx.post(f"{prefect_api}/{kind}/filter", json={}).content for kind in kinds]
    stored += [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    assert b"/1.csv" in stored[0]
    assert not any(secret in each for each in stored for secret in (b"hunter2", b"s3cret"))


def test_a_custom_run_of_another_study_leaves_the_deployments_results_alone():
    usual = {"study": study("logistic").model_dump(mode="json"), "jobs": 1, "out": "results/study"}
    deployment = benchmark.to_deployment("study", parameters=usual).apply()
    edited = study("samme").model_dump(mode="json")
    for custom in ({}, {"study": edited | {"name": "other"}}, {"study": edited}):
        with get_client(sync_client=True) as client:
            flow_run = client.create_flow_run_from_deployment(deployment, parameters=custom)
        run_flow(benchmark, flow_run, flow_run.parameters)
    found = {
        path.parent.name: json.loads(path.read_text())["models"]["claims"]["method"]
        for path in Path("results").glob("*/summary.json")
    }
    assert found == {"study": "logistic", "other": "samme", "study-custom": "samme"}


@pytest.mark.parametrize("action", ["deleted", "cancelled"])
def test_a_run_stopped_in_prefects_ui_ends_cleanly(prefect_api, folder, action):
    Path("pause").write_text("600")
    arguments = ["run", "claims.csv", "--methods", "mine.py:Model", "--jobs", "1"]
    process = start(folder, *arguments, env=os.environ | {"PREFECT_API_URL": prefect_api})
    wait_for(Path("fitting").exists)
    (run,), family = Workspace.open(".skewbench").runs(), process.family()
    with get_client(sync_client=True) as client:
        if action == "deleted":
            client.delete_flow_run(run.id)
        else:
            client.set_flow_run_state(run.id, Cancelling())
        assert process.wait(30) == 1
        assert f"was {action} in Prefect" in process.said() and "Traceback" not in process.said()
        assert_all_gone(family, 5)
        if action == "cancelled":
            assert client.read_flow_run(run.id).state_name == "Cancelled"
            (train,) = (each for each in task_runs_of(run.id) if "train" in each.name)
            assert train.state_name == "Cancelled"
    assert query(".skewbench/mlflow.db", "select status from runs") == ["KILLED"]


@contextmanager
def dask_scheduler(prelude=""):
    script = f"{prelude}\nfrom distributed.cli.dask_scheduler import main; main()"
    address = f"127.0.0.1:{(port := free_port())}"
    options = ["--host", address, "--dashboard-address", "127.0.0.1:0"]
    command = [sys.executable, "-P", "-c", script, *options]
    scheduler = SupervisedProcess(command, stderr=subprocess.DEVNULL)
    try:
        wait_for(lambda: not is_free(port))
        yield ["run", "claims.csv", "--methods", "logistic", "--dask", address]
    finally:
        scheduler.stop()


WITHOUT_SKEWBENCH = """
import sys

class Hiding:
    def find_spec(self, name, *_):
        if name == "skewbench":
            raise ModuleNotFoundError("No module named 'skewbench'", name=name)

sys.meta_path.insert(0, Hiding())
"""


def test_a_dask_scheduler_without_skewbench_is_named(prefect_api, folder):
    with dask_scheduler(WITHOUT_SKEWBENCH) as arguments:
        done = skewbench(*arguments, cwd=folder, env=os.environ | {"PREFECT_API_URL": prefect_api})
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert "Install this version of skewbench on the Dask scheduler" in done.stderr


def test_a_run_whose_dask_scheduler_is_lost_ends_and_says_so(prefect_api, folder):
    with dask_scheduler() as arguments:
        process = start(folder, *arguments, env=os.environ | {"PREFECT_API_URL": prefect_api})
        wait_for(lambda: list(folder.glob(".skewbench/runs/*")) and "to compute" in process.said())
    assert process.wait(120) == 1
    assert "was lost" in process.said() and "Traceback" not in process.said(), process.said()
