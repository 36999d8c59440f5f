"""Logging a run to MLflow. Every step looks at what is there, so any can be done again."""

import json
import re
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from mlflow import MlflowClient, MlflowException, entities

from skewbench.tasks.export.model_folder import save_model_folder
from skewbench.tasks.records.base import digest
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.run import Run
from skewbench.tasks.records.scores import Evaluation
from skewbench.tasks.records.training import TrainingResult
from skewbench.tasks.workspace import Workspace

RUN_TAG, MODEL_TAG, COMPLETE_TAG = "skewbench.run", "skewbench.model", "skewbench.complete"
_PARENT_TAG = "mlflow.parentRunId"
_LONGEST_NAME, _LONGEST_VALUE = 240, 5000  # SQLite ignores MLflow's limits, but PostgreSQL does not


def search(client: MlflowClient, experiments: list[str], query: str) -> Iterator[entities.Run]:
    """Every matching run, deleted ones too."""
    token = None
    while experiments:
        page = client.search_runs(experiments, query, entities.ViewType.ALL, page_token=token)
        yield from page
        if not (token := page.token):
            return


def model_ids(client: MlflowClient, run_id: str) -> list[str]:
    outputs = client.get_run(run_id).outputs
    return [output.model_id for output in outputs.model_outputs] if outputs else []


def registered_name(study: str, dataset: str) -> str:
    name = f"{study}-{dataset}"
    plain = re.sub(r"[^\w -]", "_", name)[:_LONGEST_NAME]
    return name if plain == name else f"{plain}-{digest(name)[:6]}"


class RunView:
    """The parent run for one study run, and a child for each data set and method."""

    def __init__(
        self, client: MlflowClient, experiment: str, run: Run, workspace: Workspace
    ) -> None:
        self._client, self.experiment, self._workspace = client, experiment, workspace
        self._tags = {RUN_TAG: run.id, "study": run.study.name, "mlflow.source.name": "skewbench"}
        logged = list(search(client, [experiment], f"tags.`{RUN_TAG}` = '{run.id}'"))
        parents = [each.info.run_id for each in logged if _PARENT_TAG not in each.data.tags]
        self.parent = parents[0] if parents else self._open_parent(run)
        self._children = {}
        for child in (each for each in logged if _PARENT_TAG in each.data.tags):
            if child.info.status != "RUNNING":
                self._children[child.data.tags["dataset"], child.data.tags["method"]] = (
                    child.info.run_id
                )
            elif child.info.lifecycle_stage == "active":  # its logging was cut short
                client.set_terminated(child.info.run_id, "KILLED")
                client.delete_run(child.info.run_id)

    def _open_parent(self, run: Run) -> str:
        note = f"[This run in Prefect]({run.prefect_url})" if run.prefect_url else ""
        tags = self._tags | {"prefect.flow_run_id": run.id, "mlflow.note.content": note}
        created = self._client.create_run(
            self.experiment, int(run.started * 1e3), tags, run.study.name
        )
        return created.info.run_id

    def log_children(self, run: Run) -> None:
        datasets = {dataset.name: dataset for dataset in run.datasets}
        for evaluation in run.evaluations:
            pair = evaluation.training.dataset, evaluation.training.method
            if pair not in self._children:
                self._children[pair] = self._log_child(run, datasets[pair[0]], evaluation)

    def _log_child(self, run: Run, dataset: Dataset, evaluation: Evaluation) -> str:
        training, client = evaluation.training, self._client
        names = {"dataset": dataset.name, "method": training.method}
        tags = self._tags | names | {_PARENT_TAG: self.parent} | _status_tags(training)
        title = f"{training.method} on {dataset.name}"
        child = client.create_run(
            self.experiment, tags=tags, run_name=title[:_LONGEST_NAME]
        ).info.run_id
        chosen = _refit_settings(training)
        params = training.params | names | chosen | {"dataset_digest": dataset.digest}
        params |= {"seed": str(run.study.seed), "splits": str(len(training.trials))}
        client.log_batch(child, _metrics(evaluation), _params(params))
        client.log_inputs(child, [_dataset_input(dataset)])
        if training.model and self._workspace.reusable(training.model.key):
            self._log_model(child, dataset, training)
        client.set_terminated(child, "FAILED" if training.failures else "FINISHED")
        return child

    def _log_model(self, child: str, dataset: Dataset, training: TrainingResult) -> None:
        assert training.model is not None
        tags = {RUN_TAG: self._tags[RUN_TAG], MODEL_TAG: training.model.key}
        tags |= {"dataset": dataset.name, "method": training.method}
        model = self._client.create_logged_model(self.experiment, "model", child, tags).model_id
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch) / "model"
            save_model_folder(
                folder, dataset, training, self._workspace, run_id=child, model_id=model
            )
            self._client.log_model_artifacts(model, str(folder))
        self._client.finalize_logged_model(model, "READY")
        self._client.log_outputs(child, [entities.LoggedModelOutput(model, 0)])

    def register_champions(self, run: Run) -> None:
        for dataset, champion in run.champions.items():
            child = self._children.get((dataset, champion.method), "")
            if champion.run != run.id or not (models := model_ids(self._client, child)):
                continue
            name = registered_name(run.study.name, dataset)
            try:
                self._client.create_registered_model(name)
            except MlflowException as error:
                if error.error_code != "RESOURCE_ALREADY_EXISTS":
                    raise
                if self._keeps_its_version(name, champion.model, run):
                    continue
            (model,) = models
            # A models:/ address would be looked up in MLflow's global store, not in this one.
            source = self._client.get_logged_model(model).artifact_location
            tags = {MODEL_TAG: champion.model, "method": champion.method, "started": run.started}
            version = self._client.create_model_version(
                name, source, child, tags, description=champion.reason, model_id=model
            )
            self._client.set_registered_model_alias(name, "champion", version.version)

    def _keeps_its_version(self, name: str, model_key: str, run: Run) -> bool:
        """Whether the alias already has this model, or that of a later run."""
        if "champion" not in self._client.get_registered_model(name).aliases:
            return False
        tags = self._client.get_model_version_by_alias(name, "champion").tags
        return tags.get(MODEL_TAG) == model_key or float(tags.get("started", 0)) > run.started

    def close(self, run: Run, status: str, report: Path) -> None:
        counts = [_metric(f"trials_{kind}", count) for kind, count in run.trial_counts.items()]
        settings = run.study.model_dump(include={"metric", "control", "seed", "tuning_budget"})
        settings |= run.study.splitting.model_dump() if run.study.splitting else {}
        self._client.log_batch(self.parent, counts, _params(settings | run.versions))
        if report.is_dir():
            self._client.log_artifacts(self.parent, str(report))
        self._client.set_terminated(self.parent, status, int((run.finished or time.time()) * 1e3))
        self._client.set_tag(self.parent, COMPLETE_TAG, "true")


def _status_tags(training: TrainingResult) -> dict[str, str]:
    causes = {fit.cause for fit in training.fits if fit.cause}
    tags = {
        "reused_trials": str(sum(trial.reused for trial in training.trials)),
        "reused": str(all(trial.reused for trial in training.trials)).lower(),
        "ranked": str(training.ranked).lower(),
    }
    return tags | ({"cause": " ".join(sorted(causes))[:_LONGEST_VALUE]} if causes else {})


def _refit_settings(training: TrainingResult) -> dict[str, str]:
    chosen = training.model.chosen if training.model else {}
    return {f"chosen_{name}": str(value) for name, value in chosen.items()}


def _metrics(evaluation: Evaluation) -> list[entities.Metric]:
    """Means get keys of their own, since MLflow shows a key's last step."""
    series = dict(evaluation.scores)
    for number, trial in enumerate(evaluation.training.trials):
        for phase, seconds in trial.seconds.items():
            series.setdefault(f"{phase}_seconds", {})[number] = seconds
    metrics = []
    for name, by_split in series.items():
        metrics.append(_metric(name, float(np.mean(list(by_split.values())))))
        metrics += [_metric(f"split/{name}", value, step) for step, value in by_split.items()]
    return metrics


def _metric(name: str, value: float, step: int = 0) -> entities.Metric:
    return entities.Metric(name, value, int(time.time() * 1e3), step)


def _params(params: dict[str, Any]) -> list[entities.Param]:
    return [entities.Param(name, str(value)[:_LONGEST_VALUE]) for name, value in params.items()]


def _dataset_input(dataset: Dataset) -> entities.DatasetInput:
    profile = json.dumps({"num_rows": dataset.rows, "classes": dataset.classes})
    source = json.dumps({"uri": dataset.origin})
    return entities.DatasetInput(
        entities.Dataset(
            dataset.name[:_LONGEST_NAME], dataset.digest, "local", source, profile=profile
        )
    )
