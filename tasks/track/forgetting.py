"""Deleting runs from the workspace's own MLflow store, for good."""

import os
import subprocess
import sys

from skewbench.tasks.records.run import RunHeading
from skewbench.tasks.track.location import own_store
from skewbench.tasks.track.tracker import Tracker
from skewbench.tasks.track.view import RUN_TAG, model_ids, search
from skewbench.tasks.workspace import Workspace


def forget(workspace: Workspace, runs: list[RunHeading]) -> None:
    """Delete their MLflow runs for good, but for those whose model still has an alias."""
    if not runs:
        return
    tracker = Tracker(workspace)
    with workspace.lock("mlflow"):
        tracker.connect()
    client, experiments = tracker.client, tracker.experiments()
    doomed, models = [], []
    for run in runs:
        for logged in search(client, experiments, f"tags.`{RUN_TAG}` = '{run.id}'"):
            versions = client.search_model_versions(f"run_id = '{logged.info.run_id}'")
            if any(client.get_model_version(v.name, v.version).aliases for v in versions):
                continue
            for version in versions:
                client.delete_model_version(version.name, version.version)
            for model in model_ids(client, logged.info.run_id):
                client.delete_logged_model(model)
                models.append(model)
            client.delete_run(logged.info.run_id)
            doomed.append(logged.info.run_id)
    for start in range(0, max(len(doomed), len(models)), 1000):
        _collect_garbage(workspace, doomed[start : start + 1000], models[start : start + 1000])


def _collect_garbage(workspace: Workspace, runs: list[str], models: list[str]) -> None:
    """MLflow frees a deleted run's space only through its command line."""
    command = [sys.executable, "-P", "-m", "mlflow", "gc", "--run-ids", ",".join(runs)]
    command += ["--logged-model-ids", ",".join(models)] * bool(models)
    command += ["--backend-store-uri", own_store(workspace)]
    environment = os.environ | {"MLFLOW_TRACKING_URI": own_store(workspace)}
    subprocess.run(command, env=environment, cwd=workspace.root, check=True, capture_output=True)
