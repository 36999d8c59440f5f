"""Keeping in touch with Prefect's UI: showing progress, and heeding Cancel and Delete."""

import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from uuid import UUID

from prefect import get_client
from prefect.artifacts import create_progress_artifact
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import ArtifactUpdate
from prefect.client.schemas.objects import StateType
from prefect.exceptions import Abort, ObjectNotFound

from skewbench.flows.progress import Progress

_SECONDS_BETWEEN_LOOKS = 3


class RunStopped(Abort):
    """The run was cancelled or deleted in Prefect, so there is no state left to report."""


class Watch:
    def __init__(self, run: UUID, progress: Progress, stop_work: Callable[[], None]) -> None:
        self._run, self._progress, self._stop_work = run, progress, stop_work
        self._artifact: UUID | None = None
        self._shown, self._is_over = 0.0, threading.Event()
        self.was_cancelled = self.was_deleted = False
        self._thread = threading.Thread(target=copy_context().run, args=[self._watch], daemon=True)
        self._thread.start()

    def show_progress(self, description: str) -> None:
        self._artifact = create_progress_artifact(0, "progress", description)  # type: ignore[assignment]

    def check(self) -> None:
        if self.was_cancelled or self.was_deleted:
            what = "deleted" if self.was_deleted else "cancelled"
            raise RunStopped(f"The run was {what} in Prefect.")

    def close(self) -> None:
        self._is_over.set()
        self._thread.join(1)

    def _watch(self) -> None:
        with get_client(sync_client=True) as client:
            is_last = False
            while not is_last:
                is_last = self._is_over.wait(_SECONDS_BETWEEN_LOOKS)
                with suppress(Exception):  # Prefect is only a view, and may be restarting
                    self._look(client)

    def _look(self, client: SyncPrefectClient) -> None:
        try:
            state = client.read_flow_run(self._run).state_type
            self.was_cancelled = state in (StateType.CANCELLING, StateType.CANCELLED)
        except ObjectNotFound:
            self.was_deleted = True
        if self.was_cancelled or self.was_deleted:
            self._stop_work()
        elif self._artifact and (percent := self._progress.percent) != self._shown:
            client.update_artifact(self._artifact, ArtifactUpdate(data=percent))
            self._shown = percent
