"""The one interface behind which fits run."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self

# What a worker process sends while it prepares, and once it has.
COMPILING, READY = b"c", b"."


class Work(Protocol):
    """What a worker can be given. It is pickled on the way."""

    @property
    def files(self) -> list[Path]: ...
    def moved_to(self, folder: Path) -> Self: ...
    def prepare(self, on_compiling: Callable[[], None]) -> None: ...
    def run(self) -> Any: ...
    def failed(self, cause: str) -> Any: ...


class NoWork:
    """Once it is done, its worker has started."""

    @property
    def files(self) -> list[Path]:
        return []

    def moved_to(self, folder: Path) -> Self:
        return self

    def prepare(self, on_compiling: Callable[[], None]) -> None:
        pass

    def run(self) -> None:
        pass

    def failed(self, cause: str) -> None:
        pass


@dataclass(frozen=True)
class Limits:
    seconds: float
    megabytes: float | None  # for one fit; besides, all that run on a machine share its memory


class WorkerDied(RuntimeError):
    """The process that had the work ended without an answer."""


class Executor(Protocol):
    width: int  # how many fits run at once

    def submit(self, work: Work) -> Future[Any]:
        """The future gives `work.run()`, or `work.failed(...)` past a limit, or `WorkerDied`."""

    def close(self) -> None:
        """Stop at once, whatever is running."""
