"""What there is to train, in what order, and where."""

from collections.abc import Callable, Sequence
from contextvars import copy_context
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

from joblib import cpu_count

from skewbench.tasks.errors import InputError
from skewbench.tasks.folders import data_folder
from skewbench.tasks.ingest import store
from skewbench.tasks.ingest.for_a_model import read_for_model
from skewbench.tasks.methods.defaults import with_defaults
from skewbench.tasks.model.new_rows import with_model_names
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.training import Splits
from skewbench.tasks.split.splits import draw_splits
from skewbench.tasks.study import Study
from skewbench.tasks.train import job
from skewbench.tasks.train.assignment import Assignment, assignments
from skewbench.tasks.versions import installed
from skewbench.tasks.workers.executor import Executor, Limits
from skewbench.tasks.workers.local import LocalExecutor
from skewbench.tasks.workspace import Workspace

_TABLES_AT_ONCE = 4


@dataclass(frozen=True)
class Plan:
    study: Study  # with its defaults filled in
    datasets: list[Dataset]
    splits: dict[str, Splits]
    work: list[Assignment]


def make_plan(
    study: Study,
    workspace: Workspace,
    data_dir: Path | None = None,
    ingest: Callable[..., Dataset] = store.ingest,
    split: Callable[..., Splits] = draw_splits,
) -> Plan:
    """Bad input is found here, before any fit. The flow gives its tasks for the two stages."""
    datasets = _side_by_side(ingest, study.datasets, workspace, study.suite, data_folder(data_dir))
    for spec, dataset in zip(study.datasets, datasets, strict=True):
        if spec.score_on:
            with store.naming(spec.score_on):
                with_model_names(read_for_model(spec.score_on, dataset.rules).frame, dataset.rules)
    study = with_defaults(study, datasets)
    splits = {each.name: split(each, study.splitting, study.seed, workspace) for each in datasets}
    return Plan(study, datasets, splits, assignments(study, datasets, splits, workspace))


def _side_by_side[Result](
    stage: Callable[..., Result], items: Sequence, *shared: Any
) -> list[Result]:
    """Unlike an executor's threads, a pool's are left behind, so Ctrl-C waits for no download."""
    context = copy_context()
    with ThreadPool(_TABLES_AT_ONCE) as threads:
        return list(threads.imap(lambda item: context.copy().run(stage, item, *shared), items))


def start_executor(study: Study, jobs: int | None, dask: str | None) -> Executor:
    limits = Limits(study.time_limit, study.memory_limit_mb)
    if dask is None:
        return LocalExecutor(worker_count(jobs), limits, job.__name__)
    if not installed("distributed"):
        raise InputError("--dask needs the dask extra: pip install distributed")

    from skewbench.tasks.workers.cluster import DaskExecutor

    return DaskExecutor(dask, limits, job.__name__)


def worker_count(jobs: int | None) -> int:
    if jobs is not None and jobs < 1 and jobs != -1:
        raise InputError(f"jobs must be at least 1, or -1 for all cores; not {jobs}.")
    return cpu_count() if jobs in (None, -1) else int(jobs or 1)
