"""Deleting pruned runs from the workspace's own MLflow store, for good."""

import os
import subprocess
import sys
import uuid

from mlflow import MlflowClient, entities

from skewbench.tasks.track.entries import MAKER_TAG, PARENT_TAG, RUN_TAG
from skewbench.tasks.track.location import own_store
from skewbench.tasks.track.models import made_by
from skewbench.tasks.track.steps import tracking
from skewbench.tasks.track.view import search
from skewbench.tasks.workspace import Workspace

_IDS_IN_A_COMMAND = 1000


def forget_pruned(workspace: Workspace) -> None:
    """Those whose record is gone.

    A child stays, with its parent, if its model has an alias or a child that stays uses it. Runs
    are found newest first, so the others that used it have gone by then.
    """
    with tracking(workspace) as tracker:
        client, runs, models = tracker.client, list[str](), list[str]()
        for parent in list(tracker.parents()):
            if not workspace.run(parent.data.tags[RUN_TAG]).exists():
                for run in _unneeded(client, parent, set(runs)):
                    models += _delete_models(client, run)
                    client.delete_run(run)
                    runs.append(run)
        for start in range(0, max(len(runs), len(models)), _IDS_IN_A_COMMAND):
            part = slice(start, start + _IDS_IN_A_COMMAND)
            _collect_garbage(client, workspace, runs[part], models[part])


def _unneeded(client: MlflowClient, parent: entities.Run, gone: set[str]) -> list[str]:
    """The parent comes last, so that what a kill leaves is found again."""
    query = f"tags.`{PARENT_TAG}` = '{parent.info.run_id}'"
    children = list(search(client, [parent.info.experiment_id], query))
    unneeded = [
        child.info.run_id
        for child in children
        if RUN_TAG in child.data.tags
        if not _has_alias(client, child.info.run_id) and _users(client, child.info) <= gone
    ]
    return unneeded + [parent.info.run_id] * (len(unneeded) == len(children))


def _has_alias(client: MlflowClient, run: str) -> bool:
    versions = client.search_model_versions(f"run_id = '{run}'")
    return any(client.get_model_version(each.name, each.version).aliases for each in versions)


def _users(client: MlflowClient, maker: entities.RunInfo) -> set[str]:
    """The later children that used its model."""
    query = f"tags.`{MAKER_TAG}` = '{maker.run_id}'"
    return {each.info.run_id for each in search(client, [maker.experiment_id], query)}


def _delete_models(client: MlflowClient, run: str) -> list[str]:
    for version in client.search_model_versions(f"run_id = '{run}'"):
        client.delete_model_version(version.name, version.version)
    models = made_by(client.get_run(run))
    for model in models:
        client.delete_logged_model(model)
    return models


def _collect_garbage(
    client: MlflowClient, workspace: Workspace, runs: list[str], models: list[str]
) -> None:
    """MLflow frees space only through its command line.

    That empties the whole bin of any kind for which it is given no ids, so it gets one of each.
    """
    experiment = client.create_experiment(f"pruning-{uuid.uuid4().hex}")
    run = client.create_run(experiment).info.run_id
    model = client.create_logged_model(experiment).model_id
    client.set_terminated(run)
    client.delete_logged_model(model)
    client.delete_experiment(experiment)
    command = [sys.executable, "-P", "-m", "mlflow", "gc", "--experiment-ids", experiment]
    command += ["--run-ids", ",".join([*runs, run])]
    command += ["--logged-model-ids", ",".join([*models, model])]
    command += ["--backend-store-uri", own_store(workspace)]
    environment = os.environ | {"MLFLOW_TRACKING_URI": own_store(workspace)}
    done = subprocess.run(command, env=environment, cwd=workspace.root, capture_output=True)
    if done.returncode:
        raise RuntimeError(done.stderr.decode().strip().rpartition("\n")[2])
