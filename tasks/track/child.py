"""One method on one data set, as a child run in MLflow with its model."""

import json

import numpy as np
from mlflow import MlflowClient, entities

from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.run import Run
from skewbench.tasks.records.scores import Evaluation
from skewbench.tasks.records.training import TrainingResult
from skewbench.tasks.track.entries import (
    LONGEST_NAME,
    LONGEST_VALUE,
    RUN_TAG,
    metric,
    milliseconds,
    model_name,
    params,
)
from skewbench.tasks.track.models import ChildModel
from skewbench.tasks.workspace import Workspace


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
    settings = _settings(training) | names | {"dataset_digest": dataset.digest}
    logged = params(settings | {"seed": run.study.seed, "splits": len(training.trials)})
    model = ChildModel(client, experiment, dataset, evaluation, logged, workspace)
    own_tags = names | _status_tags(evaluation) | model.maker_tag
    child = client.create_run(experiment, started, tags | own_tags, title[:LONGEST_NAME]).info
    with model.given_to(child, model_name(title), {RUN_TAG: run.id} | names) as new_model:
        client.log_batch(child.run_id, _metrics(evaluation, new_model), logged)
        client.log_inputs(child.run_id, [_dataset_input(dataset)], model.as_input)
    seconds = sum(fit.seconds.get("fit", 0) for fit in training.fits)
    status = "FAILED" if training.failures else "FINISHED"
    client.set_terminated(child.run_id, status, started + milliseconds(seconds))
    return child.run_id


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
