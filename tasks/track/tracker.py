"""Keeping MLflow in step with the workspace. If MLflow fails, the run goes on without it."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from mlflow import MlflowClient, entities

from skewbench.tasks.records.run import Run
from skewbench.tasks.track.location import OWN_STORE, tracker_id, tracking_uri, without_passwords
from skewbench.tasks.track.view import COMPLETE_TAG, RUN_TAG, RunView, search
from skewbench.tasks.workspace import Workspace

# Without this kind, the UI opens on a page for language models.
_EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development", "skewbench": "true"}


class Tracker:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._is_own = workspace, tracker_id(workspace) == OWN_STORE
        self._artifacts = workspace.root / "mlflow-artifacts"
        self.view: RunView | None = None
        self.trouble: str | None = None
        # The default of seven retries would stall a run for minutes when the server is down.
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR", "1")
        logging.getLogger("mlflow").setLevel(logging.ERROR)

    def create_own_store(self) -> None:
        if self._is_own:
            with self._guarded(), self._workspace.lock("mlflow"):
                self.connect()

    def catch_up(self) -> None:
        """Log what earlier runs could not."""
        with self._guarded(), self._workspace.lock("mlflow"):
            self.connect()
            self._log_missing_runs()

    def open(self, run: Run) -> None:
        with self._guarded(), self._workspace.lock("mlflow"):
            self.connect()
            self.view = self._view_of(run)
            # An old run that cannot be logged must not keep every later one out.
            with suppress(Exception):
                self._log_missing_runs()

    def log(self, run: Run) -> None:
        if self.view and not self.trouble:
            with self._guarded():
                self.view.log_children(run)

    def close(self, run: Run) -> None:
        if self.view and not self.trouble:
            with self._guarded():
                self._complete(self.view, run)

    def abandon(self, status: str) -> None:
        """End the parent at once. The next run logs the rest."""
        if self.view and not self.trouble:
            with self._guarded():
                self.client.set_terminated(self.view.parent, status)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            cause = without_passwords(str(error))[:300]
            self.trouble = f"MLflow could not be written to; a later run will log this one. {cause}"

    def connect(self) -> None:
        home, store = self._workspace.root / "mlflow.home", self._workspace.mlflow_store
        here = str(self._workspace.root)
        if self._is_own and not (home.exists() and home.read_text() == here):
            # MLflow's paths are absolute, so a moved workspace gets a new view.
            if home.exists() and store.exists():
                store.rename(store.with_name(f"mlflow-before-move-{int(time.time())}.db"))
            home.write_text(here)
        uri = tracking_uri(self._workspace)
        self.client = MlflowClient(uri, os.environ.get("MLFLOW_REGISTRY_URI", uri))

    def experiments(self) -> list[str]:
        found = self.client.search_experiments(
            entities.ViewType.ALL, 50_000, filter_string="tags.skewbench = 'true'"
        )
        return [experiment.experiment_id for experiment in found]

    def _log_missing_runs(self) -> None:
        mine = tracker_id(self._workspace)
        ended = [
            run
            for run in self._workspace.runs()
            if run.tracker == mine and not self._workspace.is_locked(run.id)
        ]
        query = f"tags.`{RUN_TAG}` != '' and tags.`prefect.flow_run_id` != ''"
        settled = {
            parent.data.tags[RUN_TAG]
            for parent in (search(self.client, self.experiments(), query) if ended else ())
            if COMPLETE_TAG in parent.data.tags or parent.info.lifecycle_stage == "deleted"
        }
        for heading in ended:
            if heading.id not in settled and (run := self._workspace.load_run(heading.id)):
                self._complete(self._view_of(run), run)

    def _complete(self, view: RunView, run: Run) -> None:
        view.log_children(run)
        view.register_champions(run)
        has_failures = any(each.training.failures for each in run.evaluations)
        status = "KILLED" if not run.finished else "FAILED" if has_failures else "FINISHED"
        view.close(run, status, self._workspace.report(run.id))

    def _view_of(self, run: Run) -> RunView:
        name = run.study.name
        experiment = self.client.get_experiment_by_name(name)
        # A deleted experiment still holds its name, and restoring it would undo the deletion.
        while experiment is not None and experiment.lifecycle_stage == "deleted":
            name = f"{name} (new)"
            experiment = self.client.get_experiment_by_name(name)
        if experiment is not None:
            number = experiment.experiment_id
            if "skewbench" not in experiment.tags:
                self.client.set_experiment_tag(number, "skewbench", "true")
        else:
            location = self._artifacts.as_uri() if self._is_own else None
            number = self.client.create_experiment(name, location, _EXPERIMENT_TAGS)
        return RunView(self.client, number, run, self._workspace)
