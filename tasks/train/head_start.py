"""Workers that load their libraries, and compile, while Prefect's server is still starting."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from importlib import import_module

from skewbench.tasks.methods.method import Method
from skewbench.tasks.study import Study
from skewbench.tasks.train.estimate import estimate
from skewbench.tasks.train.job import prepare_for
from skewbench.tasks.train.plan import Plan, start_executor
from skewbench.tasks.workers.executor import Executor, NoWork
from skewbench.tasks.workspace import Workspace

# Flow parameters must be data, so it cannot be one.
_started: ContextVar[Executor | None] = ContextVar("started", default=None)


@contextmanager
def head_start(plan: Plan, workspace: Workspace, jobs: int | None, fresh: bool) -> Iterator[None]:
    """A flow that runs the plan's study within this block gets these workers."""
    estimates = [estimate(work, workspace, fresh) for work in plan.work]
    due = [work for work, each in zip(plan.work, estimates, strict=True) if each.due]
    with closing(start_executor(plan.study, jobs, None)) as executor:
        for work in due[: executor.width]:
            executor.submit(_Preparing(work.method))
        with _started.set(executor):
            yield


def executor_for(study: Study, jobs: int | None, dask: str | None) -> Executor:
    return _started.get() or start_executor(study, jobs, dask)


@dataclass(frozen=True)
class _Preparing(NoWork):
    method: Method

    def prepare(self, on_compiling: Callable[[], None]) -> None:
        prepare_for(self.method, on_compiling)
        import_module("skops.io")  # to save a model
