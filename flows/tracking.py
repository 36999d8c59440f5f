"""Keeping MLflow up to date in the background, one step after another."""

from contextvars import copy_context
from multiprocessing.pool import AsyncResult, ThreadPool

from skewbench.flows.prefect_records import link_to_mlflow
from skewbench.tasks.errors import TrackingFailed
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.run import Run
from skewbench.tasks.stage import quoted
from skewbench.tasks.track.addresses import Page
from skewbench.tasks.track.task import track
from skewbench.tasks.workspace import Workspace

_SECONDS_TO_END_A_STEP = 3


class Tracking:
    def __init__(self, workspace: Workspace) -> None:
        self.page: Page | None = None
        self.trouble: str | None = None
        self._workspace, self._is_closed = workspace, False
        self._thread = ThreadPool(1)  # unlike an executor's, it does not hold up an exit
        self._last: AsyncResult[None] | None = None

    def log(self, run: Run, dataset: Dataset | None = None) -> AsyncResult[None]:
        """If it fails, the run goes on and tries again at its end."""
        self._last = self._thread.apply_async(copy_context().run, (self._log, run, dataset))
        return self._last

    def close(self) -> None:
        """Steps that have not begun are left to the next run."""
        self._is_closed = True
        self._thread.close()
        last, self._last = self._last, None
        if last:
            last.wait(_SECONDS_TO_END_A_STEP)

    def _log(self, run: Run, dataset: Dataset | None) -> None:
        if self._is_closed or (self.trouble and not run.finished):
            return
        what = dataset.name if dataset else "the report" if run.finished else "the start"
        try:
            page = track(what, quoted(run), self._workspace, dataset)
        except TrackingFailed as failed:
            self.trouble = f"{failed} A later run will log this one."
            return
        if page != self.page:
            link_to_mlflow({run.id: page})
        self.page, self.trouble = page, None
