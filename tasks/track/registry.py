"""Champions in MLflow's model registry."""

import json
import textwrap
import zipfile
from io import BytesIO

from mlflow import MlflowClient, MlflowException
from mlflow.entities.model_registry import ModelVersion

from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.run import Champion, Run
from skewbench.tasks.track.entries import LONGEST_VALUE, MODEL_TAG, NOTE_TAG, model_name
from skewbench.tasks.track.location import tracking_uri, without_passwords
from skewbench.tasks.track.models import models_of
from skewbench.tasks.workspace import Workspace

ALIAS = "champion"
_SHOWN_COLUMNS = 40


def registered_name(study: str, dataset: str) -> str:
    return model_name(f"{study}-{dataset}")


def register_champions(
    client: MlflowClient, run: Run, children: dict[tuple[str, str], str], workspace: Workspace
) -> None:
    for dataset in (each for each in run.datasets if each.name in run.champions):
        champion, name = run.champions[dataset.name], registered_name(run.study.name, dataset.name)
        version = _holder(client, name)
        if version and float(version.tags.get("started", 0)) > run.started:
            continue  # a later run has spoken
        if not (version and version.tags.get(MODEL_TAG) == champion.model):
            child = children.get((dataset.name, champion.method))
            if not (
                champion.run == run.id and child and (models := models_of(client.get_run(child)))
            ):
                continue
            version = _add_version(client, name, champion, child, models[0])
        text = _description(name, run, dataset, workspace)
        client.update_model_version(name, version.version, text)
        for model in models_of(client.get_run(str(version.run_id))):
            # Without the first, the model's own page says that it is not registered.
            versions = json.dumps([{"name": name, "version": version.version}])
            client.set_logged_model_tags(model, {"mlflow.modelVersions": versions, NOTE_TAG: text})
        client.set_model_version_tag(name, version.version, "started", run.started)
        client.set_registered_model_alias(name, ALIAS, version.version)


def _holder(client: MlflowClient, name: str) -> ModelVersion | None:
    try:
        client.create_registered_model(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    has_alias = ALIAS in client.get_registered_model(name).aliases
    return client.get_model_version_by_alias(name, ALIAS) if has_alias else None


def _add_version(
    client: MlflowClient, name: str, champion: Champion, child: str, model: str
) -> ModelVersion:
    # A models:/ address would be looked up in MLflow's global store, not in this one.
    source = client.get_logged_model(model).artifact_location
    tags = {MODEL_TAG: champion.model, "method": champion.method}
    return client.create_model_version(name, source, child, tags, model_id=model)


def _description(name: str, run: Run, dataset: Dataset, workspace: Workspace) -> str:
    """Markdown. Users' text is in code blocks, by indentation, where nothing is read as markup."""
    champion = run.champions[dataset.name]
    columns = [f"{each} ({dataset.columns[each].value})" for each in dataset.features]
    more = len(columns) - _SHOWN_COLUMNS
    facts = [
        f"{champion.method}, as of the run {run.title}.",
        champion.reason,
        f"It predicts {dataset.target} from {', '.join(columns[:_SHOWN_COLUMNS])}"
        + (f" and {more} more." if more > 0 else "."),
    ]
    code = [
        "import mlflow, pandas",
        f"mlflow.set_tracking_uri({without_passwords(tracking_uri(workspace))!r})",
        f"model = mlflow.pyfunc.load_model({f'models:/{name}@{ALIAS}'!r})",
        "columns = list(model.metadata.metadata['columns'])",
        "rows = pandas.DataFrame(model.input_example, [0], columns)  # or your own",
        "print(model.predict(rows))",
    ]
    if _runs_its_own_code(champion, workspace):
        code.insert(0, "import os; os.environ['SKEWBENCH_TRUST_MODEL'] = '1'  # it holds code")
    wrapped = [textwrap.fill(fact, 80) for fact in facts]
    text = f"To use it:\n\n{_block(code)}\n\nThe champion:\n\n{_block(wrapped)}"
    return text[:LONGEST_VALUE]


def _runs_its_own_code(champion: Champion, workspace: Workspace) -> bool:
    if not workspace.reusable(champion.model):
        return False
    return "model.pickle" in zipfile.ZipFile(BytesIO(workspace.payload(champion.model))).namelist()


def _block(lines: list[str]) -> str:
    return "\n".join(f"    {part}" for line in lines for part in line.splitlines())
