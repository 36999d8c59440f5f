"""Where MLflow's client runs.

It takes a tenth of a second for each child, and holds the interpreter's lock meanwhile. So a study
with many children gets a process for it, which takes a few seconds to start.
"""

from collections.abc import Callable
from dataclasses import dataclass

from skewbench.tasks.errors import TrackingFailed
from skewbench.tasks.workers.executor import Errand, Limits, WorkerDied
from skewbench.tasks.workers.local import LocalExecutor

_CHILDREN_WORTH_A_PROCESS = 20
_NO_LIMITS = Limits(float("inf"), None)


class Scribe:
    def __init__(self) -> None:
        self._process = LocalExecutor(1, _NO_LIMITS, __name__)  # it starts with its first errand

    def run[Result](self, logging: Callable[[], Result], n_children: int) -> Result:
        if n_children < _CHILDREN_WORTH_A_PROCESS:
            return logging()
        try:
            result = self._process.submit(_Logging(logging)).result()
        except WorkerDied as died:
            result = _Logging(logging).failed(str(died))
        if isinstance(result, TrackingFailed):
            raise result
        return result

    def close(self) -> None:
        self._process.close()


@dataclass(frozen=True)
class _Logging(Errand):
    logging: Callable[[], object]

    def run(self) -> object:
        try:
            return self.logging()
        except TrackingFailed as failed:
            return failed

    def failed(self, cause: str) -> TrackingFailed:
        return TrackingFailed(f"MLflow could not be written to. {cause}")
