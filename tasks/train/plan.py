"""What there is to train, in what order, and where."""

from joblib import cpu_count

from skewbench.tasks.errors import InputError
from skewbench.tasks.methods.assemble import check
from skewbench.tasks.methods.resolve import Recipe, resolve
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.training import Splits
from skewbench.tasks.study import Study
from skewbench.tasks.train import job
from skewbench.tasks.train.assignment import Assignment
from skewbench.tasks.versions import installed
from skewbench.tasks.workers.executor import Executor, Limits
from skewbench.tasks.workers.local import LocalExecutor
from skewbench.tasks.workspace import Workspace


def recipes(study: Study, workspace: Workspace) -> list[Recipe]:
    found = [resolve(spec, study, workspace) for spec in study.methods]
    for recipe in found:
        spec = recipe.spec
        if ":" in spec.method or spec.params or spec.search or spec.sampler:
            check(recipe)
        if spec.title == study.control and not recipe.ranked:
            raise InputError(f"{spec.title!r} is never ranked, so it cannot be the control.")
    return found


def assignments(
    study: Study, datasets: list[Dataset], splits: dict[str, Splits], workspace: Workspace
) -> list[Assignment]:
    """Longest trials first, so that the short ones fill the gaps at the end."""
    work = [
        Assignment(dataset, splits[dataset.name], recipe, study.seed)
        for recipe in recipes(study, workspace)
        for dataset in datasets
    ]
    longest = {d.name: max(w.trial_cost.seconds for w in work if w.dataset is d) for d in datasets}
    # A data set is scored and tracked once it is whole, so its work stays together.
    return sorted(
        work, key=lambda w: (-longest[w.dataset.name], w.dataset.name, -w.trial_cost.seconds)
    )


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
