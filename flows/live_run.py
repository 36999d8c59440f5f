"""What a run holds while it lasts: its lock, its record, its workers and its views."""

import platform
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from prefect.artifacts import create_link_artifact
from prefect.runtime import flow_run

from skewbench.flows.prefect_records import close_dead_flow_runs
from skewbench.flows.progress import Progress
from skewbench.tasks.compare.standings import Standings
from skewbench.tasks.records.base import Record
from skewbench.tasks.records.run import Run
from skewbench.tasks.records.scores import Changes, Evaluation
from skewbench.tasks.study import Study
from skewbench.tasks.track.addresses import mlflow_ui
from skewbench.tasks.track.location import tracker_id, without_passwords
from skewbench.tasks.track.tracker import Tracker
from skewbench.tasks.train.plan import Plan, start_executor
from skewbench.tasks.versions import versions
from skewbench.tasks.workers.executor import Executor
from skewbench.tasks.workspace import Workspace, write_atomically

_LIBRARIES = ("skewbench", "numpy", "scipy", "pandas", "scikit-learn", "imbalanced-learn", "numba")


class Summary(Record):
    """What `benchmark` returns, and writes as summary.json."""

    study: str
    verdict: str
    metric: str
    trials: dict[str, int]
    failures: list[str]
    warnings: list[str]
    changes: Changes | None
    report: Path
    prefect_flow_run_id: str
    mlflow_run_id: str | None
    versions: dict[str, str]
    seconds: dict[str, float]


@dataclass
class LiveRun:
    run: Run
    workspace: Workspace
    executor: Executor
    tracker: Tracker
    progress: Progress

    def begin(self, plan: Plan) -> None:
        libraries = {name: v for each in plan.work for name, v in each.libraries.items()}
        self._record(
            study=plan.study,
            datasets=plan.datasets,
            splits=plan.splits,
            versions=self.run.versions | libraries,
        )
        self.progress.start(sum(len(w.splits.digests) for w in plan.work if not w.obstacle))

    def open_views(self) -> None:
        """Tidy up after dead runs, and start this one in MLflow."""
        close_dead_flow_runs(self.workspace)
        self.tracker.open(self.run)
        if (view := self.tracker.view) and (ui := mlflow_ui(self.workspace)):
            link = f"{ui}/#/experiments/{view.experiment}/runs/{view.parent}"
            create_link_artifact(f"{link}?workflowType=machine_learning", "This run in MLflow")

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

    def finish(self, run: Run) -> Run:
        self.run = run
        self._record(finished=time.time())
        return self.run

    def summarise(self, standings: Standings, out: Path) -> Summary:
        run, trainings = self.run, [each.training for each in self.run.evaluations]
        fits = [fit for each in trainings for fit in each.fits]
        summary = Summary(
            study=run.study.name,
            verdict=standings.comparisons[run.study.metric].verdict,
            metric=run.study.metric,
            trials=run.trial_counts,
            failures=[
                f"{each.method} on {each.dataset}: {each.failures[0].cause}"
                for each in trainings
                if each.failures
            ],
            warnings=[self.tracker.trouble] if self.tracker.trouble else [],
            changes=run.changes,
            report=out.resolve() / "report.html",
            prefect_flow_run_id=run.id,
            mlflow_run_id=self.tracker.view.parent if self.tracker.view else None,
            versions=run.versions,
            seconds={
                "flow": time.time() - run.started,
                "fitting": sum(fit.busy_seconds for fit in fits if not fit.reused),
            },
        )
        write_atomically(out / "summary.json", summary.model_dump_json(indent=2).encode())
        return summary

    def _record(self, **fields: object) -> None:
        self.run = self.run.model_copy(update=fields)
        self.workspace.save_run(self.run)


@contextmanager
def live_run(
    study: Study, workspace: Workspace, jobs: int | None, dask: str | None
) -> Iterator[LiveRun]:
    run = Run(
        id=str(flow_run.id),
        study=study,
        started=time.time(),
        versions={"python": platform.python_version()} | versions(*_LIBRARIES, "prefect", "mlflow"),
        prefect_url=without_passwords(flow_run.ui_url) if flow_run.ui_url else None,
        tracker=tracker_id(workspace),
    )
    with workspace.lock(run.id), closing(start_executor(study, jobs, dask)) as executor:
        with workspace.lock("pruning"):
            workspace.save_run(run)
        live = LiveRun(run, workspace, executor, Tracker(workspace), Progress())
        try:
            yield live
        except BaseException as error:
            live.tracker.abandon("FAILED" if isinstance(error, Exception) else "KILLED")
            raise
        finally:
            live.progress.stop()
