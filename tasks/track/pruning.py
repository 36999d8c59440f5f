"""Freeing the disk: forgetting old runs, and all that only they needed."""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from skewbench.tasks.errors import InputError
from skewbench.tasks.records.run import RunHeading
from skewbench.tasks.track.location import OWN_STORE, own_store, tracker_id
from skewbench.tasks.track.tracker import Tracker
from skewbench.tasks.track.view import RUN_TAG, model_ids, search
from skewbench.tasks.workspace import Workspace

# A project's own folder may serve as the workspace, and have a datasets/ or checkpoints/ already.
_OUR_FILE = re.compile(r"\.?[0-9a-f]{32}\.(parquet|npz|zip|draft)")


class Pruned(NamedTuple):
    runs: int
    megabytes: float
    was_complete: bool  # False if a live run meant that trials and tables had to stay


def prune(workspace: Workspace, keep: int) -> Pruned:
    """Keep each study's last `keep` finished runs, any run after them, and its champions' runs."""
    if keep < 1:
        raise InputError("Keep at least one run.")
    with workspace.lock("pruning"):
        before, runs = _size(workspace.root), workspace.runs()
        live = {run.id for run in runs if workspace.is_locked(run.id)}
        kept = _kept(workspace, runs, keep) | live
        old = [run for run in runs if run.id not in kept]
        if tracker_id(workspace) == OWN_STORE:
            _forget_in_mlflow(workspace, [run for run in old if run.tracker == OWN_STORE])
        for run in old:
            shutil.rmtree(workspace.report(run.id), ignore_errors=True)
            workspace.run(run.id).unlink()
        remaining = [run for run in runs if run.id in kept]
        # A run that has not finished has trials that no record names yet.
        latest = {run.study: run for run in remaining}.values()
        unfinished_since = min((run.started for run in latest if not run.finished), default=None)
        if not live:
            _remove_unused(workspace, [run.id for run in remaining], unfinished_since)
        return Pruned(len(old), (before - _size(workspace.root)) / 1e6, not live)


def _kept(workspace: Workspace, runs: list[RunHeading], keep: int) -> set[str]:
    kept: set[str] = set()
    newer: Counter[str] = Counter()
    for heading in reversed(runs):
        is_recent = newer[heading.study] < keep and (heading.finished or not newer[heading.study])
        if is_recent and (run := workspace.load_run(heading.id)):
            kept |= {run.id, *(champion.run for champion in run.champions.values())}
            newer[heading.study] += bool(heading.finished)
    return kept


def _remove_unused(workspace: Workspace, run_ids: list[str], spare_since: float | None) -> None:
    used: set[Path] = set()
    for run in filter(None, map(workspace.load_run, run_ids)):
        used.update(workspace.table(dataset.digest) for dataset in run.datasets)
        for splits in run.splits.values():
            used.update(map(workspace.split, [*splits.digests, splits.whole]))
        for training in (each.training for each in run.evaluations):
            used.update(workspace.checkpoint(fit.key) for fit in training.fits)
    for folder in {
        path("").parent for path in (workspace.table, workspace.split, workspace.checkpoint)
    }:
        for path in (each for each in folder.glob("*") if _OUR_FILE.fullmatch(each.name)):
            if path not in used and not (spare_since and path.stat().st_mtime >= spare_since):
                path.unlink()


def _forget_in_mlflow(workspace: Workspace, runs: list[RunHeading]) -> None:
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


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
