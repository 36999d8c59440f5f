"""Progress through a run's trials, for Prefect's UI and for whoever started the flow."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

from prefect.artifacts import create_progress_artifact, update_progress_artifact

# Called with the trials done and their total. Flow parameters must be data, so it cannot be one.
listener: ContextVar[Callable[[int, int], None] | None] = ContextVar("listener", default=None)
_SECONDS_BETWEEN_UPDATES = 3


class Progress:
    def __init__(self) -> None:
        self._listener, self._lock = listener.get(), threading.Lock()
        self._done = self._total = 0
        self._artifact: Any = None
        self._shown = time.monotonic()

    def start(self, total: int) -> None:
        self._total = total
        self._artifact = create_progress_artifact(0, description=f"{total:,} trials")
        self.advance(0)

    def advance(self, count: int = 1) -> None:
        with self._lock:
            self._done += count
            if self._listener:
                self._listener(self._done, self._total)
            if is_due := time.monotonic() - self._shown > _SECONDS_BETWEEN_UPDATES:
                self._shown = time.monotonic()
        if is_due:
            self._show()

    def stop(self) -> None:
        if self._artifact:
            self._show()

    def _show(self) -> None:
        # Prefect is only a view, and a hiccup there must not fail a training task.
        with suppress(Exception):
            update_progress_artifact(self._artifact, 100 * self._done / max(self._total, 1))
