"""One method on one data set, as a child run in MLflow with its model."""

import json
import shutil
import tempfile
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import numpy as np
from mlflow import MlflowClient, entities

from skewbench.tasks.export.model_folder import save_model_folder
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.run import Run
from skewbench.tasks.records.scores import Evaluation
from skewbench.tasks.records.training import TrainingResult
from skewbench.tasks.swap import link_or_copy
from skewbench.tasks.track.entries import (
    LONGEST_NAME,
    LONGEST_VALUE,
    MODEL_TAG,
    RUN_TAG,
    metric,
    milliseconds,
    model_name,
    params,
)
from skewbench.tasks.workspace import Workspace


def model_ids(client: MlflowClient, run_id: str) -> list[str]:
    outputs = client.get_run(run_id).outputs
    return [output.model_id for output in outputs.model_outputs] if outputs else []


def log_child(
    client: MlflowClient,
    experiment: str,
    tags: dict[str, str],
    run: Run,
    dataset: Dataset,
    evaluation: Evaluation,
    workspace: Workspace,
) -> str:
    """Its duration is the time of its fits, even of those that an earlier run made."""
    training, started = evaluation.training, milliseconds(run.started)
    names = {"dataset": dataset.name, "method": training.method}
    title = f"{training.method} on {dataset.name}"
    child = client.create_run(
        experiment, started, tags | names | _status_tags(evaluation), title[:LONGEST_NAME]
    ).info
    settings = _settings(training) | names | {"dataset_digest": dataset.digest}
    logged = params(settings | {"seed": run.study.seed, "splits": len(training.trials)})
    model = None
    if training.model and workspace.reusable(training.model.key):
        own = {RUN_TAG: run.id, MODEL_TAG: training.model.key} | names
        model = client.create_logged_model(
            experiment, model_name(title), child.run_id, own, {p.key: p.value for p in logged}
        )
        _log_model_files(client, child, model, dataset, training, workspace)
    client.log_batch(child.run_id, _metrics(evaluation, model.model_id if model else None), logged)
    client.log_inputs(child.run_id, [_dataset_input(dataset)])
    seconds = sum(fit.seconds.get("fit", 0) for fit in training.fits)
    status = "FAILED" if training.failures else "FINISHED"
    client.set_terminated(child.run_id, status, started + milliseconds(seconds))
    return child.run_id


def _log_model_files(
    client: MlflowClient,
    child: entities.RunInfo,
    model: entities.LoggedModel,
    dataset: Dataset,
    training: TrainingResult,
    workspace: Workspace,
) -> None:
    """The run has them too, so that `runs:/<id>/model` loads the model whatever its name."""
    client.log_outputs(child.run_id, [entities.LoggedModelOutput(model.model_id, 0)])
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "model"
        save_model_folder(
            folder, dataset, training, workspace, run_id=child.run_id, model_id=model.model_id
        )
        client.log_model_artifacts(model.model_id, str(folder))
        source, target = map(urlsplit, (model.artifact_location, f"{child.artifact_uri}/model"))
        if source.scheme == target.scheme == "file":
            paths = url2pathname(source.path), url2pathname(target.path)
            shutil.copytree(*paths, copy_function=link_or_copy)
        else:
            client.log_artifacts(child.run_id, str(folder), "model")
    client.finalize_logged_model(model.model_id, "READY")


def _status_tags(evaluation: Evaluation) -> dict[str, str]:
    training = evaluation.training
    causes = {fit.cause for fit in training.fits if fit.cause}
    tags = {
        "reused_trials": str(sum(trial.reused for trial in training.trials)),
        "reused": str(all(trial.reused for trial in training.trials)).lower(),
        "partial": str(evaluation.is_partial).lower(),
        "ranked": str(training.ranked).lower(),
    }
    return tags | ({"cause": " ".join(sorted(causes))[:LONGEST_VALUE]} if causes else {})


def _settings(training: TrainingResult) -> dict[str, object]:
    if training.model is None:
        return {**training.params}
    chosen = {f"chosen_{name}": value for name, value in training.model.chosen.items()}
    return {**training.model.parameters, **training.params, **chosen}


def _metrics(evaluation: Evaluation, model: str | None) -> list[entities.Metric]:
    """Means get keys of their own, since MLflow shows a key's last step."""
    series = dict(evaluation.scores)
    for number, trial in enumerate(evaluation.training.trials):
        for phase, seconds in trial.seconds.items():
            series.setdefault(f"{phase}_seconds", {})[number] = seconds
    metrics = []
    for name, by_split in series.items():
        metrics.append(metric(name, float(np.mean(list(by_split.values()))), model=model))
        metrics += [metric(f"split/{name}", value, step) for step, value in by_split.items()]
    return metrics


def _dataset_input(dataset: Dataset) -> entities.DatasetInput:
    profile = json.dumps({"num_rows": dataset.rows, "classes": dataset.classes})
    source = json.dumps({"uri": dataset.origin})
    return entities.DatasetInput(
        entities.Dataset(
            dataset.name[:LONGEST_NAME], dataset.digest, "local", source, profile=profile
        )
    )
