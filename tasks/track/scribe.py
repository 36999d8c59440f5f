"""Where the work that needs MLflow is done.

MLflow takes seconds to import, and a tenth of a second to log each child. So the command gives it a
process of its own, which does both on another core while the flow goes on. A flow that is called
from Python does that work itself, and pays for the import only once.
"""

import traceback
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

from skewbench.tasks.track.steps import set_up
from skewbench.tasks.workers.executor import Executor, Limits, NoWork, WorkerDied
from skewbench.tasks.workers.local import LocalExecutor
from skewbench.tasks.workspace import Workspace

_NO_LIMITS = Limits(float("inf"), None)
# Flow parameters must be data, so it cannot be one.
_process: ContextVar[Executor | None] = ContextVar("scribe", default=None)


@contextmanager
def own_process(workspace: Workspace) -> Iterator[None]:
    """For a flow that runs within this block."""
    with closing(LocalExecutor(1, _NO_LIMITS, f"{__package__}.tracker")) as process:
        process.submit(_Errand(partial(set_up, workspace)))
        with _process.set(process):
            yield


def by_scribe[Result](errand: Callable[[], Result]) -> Result:
    """It raises what the errand raises, or `ChildProcessError` if the process ends meanwhile."""
    if (process := _process.get()) is None:
        return errand()
    work = _Errand(errand)
    try:
        result = process.submit(work).result()
    except WorkerDied as died:
        result = work.failed(str(died))
    if isinstance(result, Exception):
        raise result
    return result


@dataclass(frozen=True)
class _Errand(NoWork):
    call: Callable[[], object]

    def run(self) -> Any:
        try:
            return self.call()
        except Exception as error:
            error.add_note(traceback.format_exc())  # which pickling would lose
            return error

    def failed(self, cause: str) -> Any:
        return ChildProcessError(cause.rstrip("."))
