"""Progress through a run's trials, for whoever started the flow."""

import threading
from contextvars import ContextVar
from typing import Protocol

from skewbench.tasks.train.plan import Plan


class Listener(Protocol):
    def planned(self, plan: Plan, estimate: str) -> None: ...
    def advanced(self, done: int, total: int) -> None: ...


# Flow parameters must be data, so it cannot be one.
listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


class Progress:
    def __init__(self) -> None:
        self._listener, self._lock = listener.get(), threading.Lock()
        self._done = self._total = 0

    @property
    def percent(self) -> float:
        return 100 * self._done / max(self._total, 1)

    def start(self, plan: Plan, estimate: str) -> None:
        self._total = sum(len(work.splits.digests) for work in plan.work if not work.obstacle)
        if self._listener:
            self._listener.planned(plan, estimate)
        self.advance(0)

    def advance(self, count: int = 1) -> None:
        with self._lock:
            self._done += count
            if self._listener:
                self._listener.advanced(self._done, self._total)
