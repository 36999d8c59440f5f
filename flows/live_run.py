"""What a run holds while it lasts: its lock, its record, its workers and its views."""

import platform
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.pool import AsyncResult
from pathlib import Path
from uuid import UUID

from prefect import get_client, get_run_logger
from prefect.runtime import flow_run
from prefect.states import Cancelled

from skewbench.flows.prefect_records import (
    close_dead_flow_runs,
    close_task_runs,
    wait_until_recorded,
)
from skewbench.flows.progress import Progress
from skewbench.flows.tracking import Tracking
from skewbench.flows.watch import Watch
from skewbench.tasks.compare.standings import Standings
from skewbench.tasks.records.run import Run, Summary
from skewbench.tasks.records.scores import Evaluation
from skewbench.tasks.report.failures import failure_lines
from skewbench.tasks.study import Study
from skewbench.tasks.track.location import tracker_id, without_passwords
from skewbench.tasks.track.task import abandon
from skewbench.tasks.train.estimate import estimate, in_words
from skewbench.tasks.train.head_start import executor_for
from skewbench.tasks.train.plan import Plan
from skewbench.tasks.versions import versions
from skewbench.tasks.workers.executor import Executor
from skewbench.tasks.workspace import Workspace

_LIBRARIES = ("skewbench", "numpy", "scipy", "pandas", "scikit-learn", "imbalanced-learn", "numba")
_SECONDS_TO_RECORD_A_STOP = 2.5


@dataclass
class LiveRun:
    run: Run
    workspace: Workspace
    executor: Executor
    progress: Progress
    watch: Watch
    tracking: Tracking

    def begin(self, plan: Plan, fresh: bool) -> None:
        libraries = {name: v for each in plan.work for name, v in each.libraries.items()}
        self._record(
            study=plan.study,
            datasets=plan.datasets,
            splits=plan.splits,
            versions=self.run.versions | libraries,
        )
        estimates = [estimate(work, self.workspace, fresh) for work in plan.work]
        words = in_words(plan, estimates, self.executor.width)
        get_run_logger().info("%s", words)
        self.watch.show_progress(words)
        self.progress.start(plan, words)

    def wait_for_mlflow(self, step: AsyncResult[None]) -> None:
        step.get()
        if page := self.tracking.page:
            self._record(mlflow_url=page.url)

    def add(self, evaluations: list[Evaluation]) -> None:
        """Keep them in the study's order, whatever order they finished in."""
        datasets = [dataset.name for dataset in self.run.datasets]
        methods = [spec.title for spec in self.run.study.methods]
        self._record(
            evaluations=sorted(
                self.run.evaluations + evaluations,
                key=lambda e: (
                    datasets.index(e.training.dataset),
                    methods.index(e.training.method),
                ),
            )
        )

    def finish(self, run: Run) -> None:
        self.watch.check()
        self.run = run
        self._record(finished=time.time())

    def summarise(self, standings: Standings, out: Path) -> Summary:
        run, trainings = self.run, [each.training for each in self.run.evaluations]
        fits = [fit for each in trainings for fit in each.fits]
        page, trouble = self.tracking.page, self.tracking.trouble
        return Summary(
            study=run.study.name,
            verdict=standings.comparisons[run.study.metric].verdict,
            metric=run.study.metric,
            trials=run.trial_counts,
            failures=failure_lines(run),
            warnings=[trouble] if trouble else [],
            changes=run.changes,
            models=run.models,
            report=out.resolve() / "report.html",
            prefect_flow_run_id=run.id,
            mlflow_run_id=page.run if page else None,
            versions=run.versions,
            seconds={
                "flow": time.time() - run.started,
                "fitting": sum(fit.busy_seconds for fit in fits if not fit.reused),
            },
        )

    def stop(self, error: BaseException) -> None:
        """Leave no record open, as far as the fault allows. The next run closes the rest."""
        with suppress(OSError):
            self._record(stopped=time.time())
        status = "FAILED" if isinstance(error, Exception) else "KILLED"
        self.tracking.close()
        page = None if self.tracking.trouble else self.tracking.page
        with suppress(Exception):
            if self.watch.was_deleted:
                return abandon.fn(page, status, self.workspace)
            last_task = abandon(page, status, self.workspace, return_state=True)
            wait_until_recorded(last_task, _SECONDS_TO_RECORD_A_STOP)
            close_task_runs([UUID(self.run.id)], Cancelled(message="The run stopped."))
            if self.watch.was_cancelled:
                with get_client(sync_client=True) as client:
                    client.set_flow_run_state(self.run.id, Cancelled(), force=True)

    def _record(self, **fields: object) -> None:
        self.run = self.run.model_copy(update=fields | {"updated": time.time()})
        self.workspace.save_run(self.run)


@contextmanager
def live_run(
    study: Study, workspace: Workspace, jobs: int | None, dask: str | None
) -> Iterator[LiveRun]:
    run = Run(
        id=str(flow_run.id),
        name=flow_run.name,
        study=study,
        started=time.time(),
        versions={"python": platform.python_version()} | versions(*_LIBRARIES, "prefect", "mlflow"),
        prefect_url=without_passwords(flow_run.ui_url) if flow_run.ui_url else None,
        tracker=tracker_id(workspace),
    )
    progress = Progress()
    with (
        workspace.lock(run.id),
        closing(executor_for(study, jobs, dask)) as executor,
        closing(Watch(UUID(run.id), progress, executor.close)) as watch,
        closing(Tracking(workspace)) as tracking,
    ):
        with workspace.lock("pruning"):
            workspace.save_run(run)
        live = LiveRun(run, workspace, executor, progress, watch, tracking)
        try:
            close_dead_flow_runs(workspace)
            yield live
        except BaseException as error:
            live.stop(error)
            raise
