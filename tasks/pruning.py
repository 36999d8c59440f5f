"""Freeing the disk: forgetting old runs, and all that only they needed."""

import re
import shutil
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skewbench.tasks.errors import InputError, TrackingFailed
from skewbench.tasks.records.run import RunHeading
from skewbench.tasks.track.location import OWN_STORE, tracker_id
from skewbench.tasks.workspace import Workspace

# A project's own folder may serve as the workspace, and have a datasets/ or checkpoints/ already.
_OUR_FILE = re.compile(r"\.?[0-9a-f]{32}\.(parquet|npz|zip|draft)")


class Pruned(NamedTuple):
    runs: int
    megabytes: float
    was_complete: bool  # False if a live run meant that all but records and reports had to stay
    trouble: str | None  # with MLflow


def prune(workspace: Workspace, keep: int) -> Pruned:
    """Keep each study's last `keep` finished runs, any run after them, and its champions' runs."""
    if keep < 1:
        raise InputError("Keep at least one run.")
    with workspace.lock("pruning"):
        before, runs = _size(workspace.root), workspace.runs()
        live = {run.id for run in runs if workspace.is_locked(run.id)}
        kept = _kept(workspace, runs, keep) | live
        old = [run for run in runs if run.id not in kept]
        for run in old:
            shutil.rmtree(workspace.report(run.id), ignore_errors=True)
            workspace.run(run.id).unlink()
        remaining = [run for run in runs if run.id in kept]
        # A run that has not finished has trials that no record names yet.
        latest = {run.study: run for run in remaining}.values()
        unfinished_since = min((run.started for run in latest if not run.finished), default=None)
        trouble = None
        if not live:  # which could be about to reuse a trial, or a model in MLflow
            _remove_unused(workspace, [run.id for run in remaining], unfinished_since)
            trouble = _forget_in_mlflow(workspace)  # last, since a full disk would stop it
        return Pruned(len(old), (before - _size(workspace.root)) / 1e6, not live, trouble)


def _forget_in_mlflow(workspace: Workspace) -> str | None:
    """What went wrong, if anything."""
    from skewbench.tasks.track.forgetting import forget_pruned  # which imports MLflow

    try:
        if tracker_id(workspace) == OWN_STORE and workspace.mlflow_store.exists():
            forget_pruned(workspace)
    except TrackingFailed as failed:
        return str(failed)
    return None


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
        used.update(workspace.table(name) for dataset in run.datasets for name in dataset.tables)
        used.update(
            workspace.checkpoint(a.latest_trial) for a in run.advice.values() if a.latest_trial
        )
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


def _size(folder: Path) -> float:
    """A file with several names counts once."""
    size = 0.0
    for path in folder.rglob("*"):
        with suppress(OSError):  # a live run's drafts come and go
            size += path.is_file() and (file := path.stat()).st_size / file.st_nlink
    return size
