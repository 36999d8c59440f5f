"""A child's model in MLflow. One that has not changed is logged once, and later children use it."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from mlflow import MlflowClient, entities

from skewbench.tasks.export.model_folder import folder_digest, save_model_folder
from skewbench.tasks.records.base import digest
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.scores import Evaluation
from skewbench.tasks.records.training import Outcome
from skewbench.tasks.swap import link_or_copy
from skewbench.tasks.track.entries import CONTENT_TAG, MAKER_TAG, MODEL_TAG
from skewbench.tasks.workspace import Workspace

# Each child has the files too, so `runs:/<id>/model` loads its model, whoever made it.
_IN_THE_RUN = "model"


def made_by(run: entities.Run) -> list[str]:
    return [each.model_id for each in run.outputs.model_outputs] if run.outputs else []


def models_of(run: entities.Run) -> list[str]:
    """Those that it made, or used."""
    used = run.inputs.model_inputs if run.inputs else []
    return made_by(run) + [each.model_id for each in used]


@dataclass(frozen=True)
class ChildModel:
    """A new model is the child's output. One that an earlier child made is its input."""

    client: MlflowClient
    experiment: str
    dataset: Dataset
    evaluation: Evaluation
    params: list[entities.Param]
    workspace: Workspace

    @property
    def maker_tag(self) -> dict[str, str]:
        return {MAKER_TAG: str(self._earlier.source_run_id)} if self._earlier else {}

    @property
    def as_input(self) -> list[entities.LoggedModelInput]:
        return [entities.LoggedModelInput(self._earlier.model_id)] if self._earlier else []

    @contextmanager
    def given_to(
        self, child: entities.RunInfo, name: str, tags: dict[str, str]
    ) -> Iterator[str | None]:
        """It yields the id of a new model, which is ready only once the block has scored it."""
        if self._earlier:
            yield None
            if not _link_files(self._earlier, child):
                with self._folder(self._earlier) as folder:
                    self.client.log_artifacts(child.run_id, folder, _IN_THE_RUN)
        elif self._refit:
            tags = tags | {MODEL_TAG: self._refit.key, CONTENT_TAG: self._content}
            model = self.client.create_logged_model(
                self.experiment, name, child.run_id, tags, self._settings
            )
            self.client.log_outputs(child.run_id, [entities.LoggedModelOutput(model.model_id, 0)])
            yield model.model_id
            with self._folder(model) as folder:
                self.client.log_model_artifacts(model.model_id, folder)
                if not _link_files(model, child):
                    self.client.log_artifacts(child.run_id, folder, _IN_THE_RUN)
            self.client.finalize_logged_model(model.model_id, "READY")
        else:
            yield None

    @cached_property
    def _refit(self) -> Outcome | None:
        model = self.evaluation.training.model
        return self.workspace.reusable(model.key) if model else None

    @cached_property
    def _earlier(self) -> entities.LoggedModel | None:
        if not self._refit:
            return None
        query = f"tags.`{CONTENT_TAG}` = '{self._content}' AND status = 'READY'"
        found = self.client.search_logged_models([self.experiment], query)
        return next(filter(_has_its_files, found), None)

    @cached_property
    def _content(self) -> str:
        """A digest of all that its page shows."""
        files = folder_digest(self.dataset, self.evaluation.training, self.workspace)
        return digest(files, self._settings, self.evaluation.scores)

    @property
    def _settings(self) -> dict[str, str]:
        return {each.key: each.value for each in self.params}

    @contextmanager
    def _folder(self, model: entities.LoggedModel) -> Iterator[str]:
        identity = {"run_id": model.source_run_id, "model_id": model.model_id}
        with tempfile.TemporaryDirectory() as folder:
            training = self.evaluation.training
            save_model_folder(Path(folder), self.dataset, training, self.workspace, **identity)
            yield folder


def _link_files(model: entities.LoggedModel, child: entities.RunInfo) -> bool:
    """False if either keeps its files elsewhere than on this disk."""
    source, target = _on_disk(model.artifact_location), _on_disk(child.artifact_uri)
    if source and target:
        shutil.copytree(source, target / _IN_THE_RUN, copy_function=link_or_copy)
    return bool(source and target)


def _has_its_files(model: entities.LoggedModel) -> bool:
    """A user may have deleted them to free the disk."""
    folder = _on_disk(model.artifact_location)
    return folder is None or (folder / "MLmodel").exists()


def _on_disk(address: str) -> Path | None:
    parts = urlsplit(address)
    return Path(url2pathname(parts.path)) if parts.scheme == "file" else None
