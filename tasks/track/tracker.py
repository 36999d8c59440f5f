"""Keeping MLflow in step with the workspace."""

import logging
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress

from mlflow import MlflowClient, entities

from skewbench.tasks.faults import begin_setting_up, end_setting_up
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.run import Run
from skewbench.tasks.track.addresses import Page
from skewbench.tasks.track.entries import COMPLETE_TAG, FLOW_RUN_TAG, NOTE_TAG, RUN_TAG
from skewbench.tasks.track.location import (
    OWN_STORE,
    check_own_store,
    tracker_id,
    tracking_uri,
)
from skewbench.tasks.track.registry import register_champions
from skewbench.tasks.track.view import RunView, page_of, search
from skewbench.tasks.workspace import Workspace, write_atomically

# Without this kind, the UI opens on a page for language models.
_EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development", "skewbench": "true"}
_OWN_PREFECT = re.compile(r"http://127\.0\.0\.1:\d+(?=/[\w/-]*flow-run/)")


class Tracker:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._is_own = workspace, tracker_id(workspace) == OWN_STORE
        # The default of seven retries would stall a run for minutes when the server is down.
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR", "1")
        # It would print the server's address, password and all, as each child ends.
        os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
        logging.getLogger("mlflow").setLevel(logging.CRITICAL)  # its errors are raised too
        with workspace.lock("mlflow"):  # two processes must not set up one store
            if self._is_own:
                self._set_aside_if_moved()
                begin_setting_up(workspace.mlflow_store)
                check_own_store(workspace, whole=False)  # MLflow would try it for minutes
            uri = tracking_uri(workspace)
            self.client = MlflowClient(uri, os.environ.get("MLFLOW_REGISTRY_URI", uri))
            if self._is_own:
                end_setting_up(workspace.mlflow_store)

    def log(self, run: Run, dataset: Dataset | None) -> Page:
        with self._workspace.lock("mlflow"):
            view = self._view_of(run)
        if dataset:
            view.log_children(dataset)
        return view.page

    def complete(self, run: Run) -> Page:
        with self._workspace.lock("mlflow"):
            return self._complete(run)

    def catch_up(self) -> None:
        """Log what earlier runs could not, and close what they left open."""
        mine, workspace = tracker_id(self._workspace), self._workspace
        with workspace.lock("mlflow"):
            ended = [
                run.id
                for run in workspace.runs()
                if run.tracker == mine and not workspace.is_locked(run.id)
            ]
            settled = {
                parent.data.tags[RUN_TAG]
                for parent in (self.parents() if ended else ())
                if COMPLETE_TAG in parent.data.tags or parent.info.lifecycle_stage == "deleted"
            }
            for run in map(workspace.load_run, (each for each in ended if each not in settled)):
                if run and run.datasets:
                    with suppress(Exception):  # one that cannot be logged must not keep others out
                        self._complete(run)

    def link_to_prefect(self, prefect_ui: str) -> dict[str, Page]:
        """Mend links to a server that has moved, and give the pages of this workspace's runs."""
        pages = {}
        for parent in self.parents():
            run, note = parent.data.tags[RUN_TAG], parent.data.tags.get(NOTE_TAG, "")
            if self._workspace.run(run).exists() and parent.info.lifecycle_stage == "active":
                pages[run] = page_of(parent, self._workspace)
                if (mended := _OWN_PREFECT.sub(lambda _: prefect_ui, note)) != note:
                    self.client.set_tag(parent.info.run_id, NOTE_TAG, mended)
        return pages

    def experiments(self) -> list[str]:
        found = self.client.search_experiments(
            entities.ViewType.ALL, 50_000, filter_string="tags.skewbench = 'true'"
        )
        return [experiment.experiment_id for experiment in found]

    def parents(self) -> Iterator[entities.Run]:
        query = f"tags.`{RUN_TAG}` != '' and tags.`{FLOW_RUN_TAG}` != ''"
        return search(self.client, self.experiments(), query)

    def _complete(self, run: Run) -> Page:
        view = self._view_of(run)
        register_champions(self.client, run, view.log_children(), self._workspace)
        view.close()
        return view.page

    def _set_aside_if_moved(self) -> None:
        """MLflow's paths are absolute, so a moved workspace gets a new view."""
        home, store = self._workspace.root / "mlflow.home", self._workspace.mlflow_store
        if not (home.exists() and home.read_text() == str(self._workspace.root)):
            if home.exists() and store.exists():
                store.rename(store.with_name(f"mlflow-before-move-{int(time.time())}.db"))
            write_atomically(home, str(self._workspace.root).encode())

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
            artifacts = self._workspace.root / "mlflow-artifacts"
            location = artifacts.as_uri() if self._is_own else None
            number = self.client.create_experiment(name, location, _EXPERIMENT_TAGS)
        return RunView(self.client, number, run, self._workspace)
