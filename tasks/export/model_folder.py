"""A saved model as an MLflow model folder.

MLflow's own `save_model` would scan every installed package, and copy in the uv.lock and
pyproject.toml of the user's working folder.
"""

import json
import platform
from pathlib import Path
from typing import Any

import mlflow.pyfunc
from mlflow.models import Model, ModelSignature
from mlflow.types import ParamSchema, ParamSpec

from skewbench.tasks.export import loader
from skewbench.tasks.export.carried_code import LIBRARIES, carried_code, source_of
from skewbench.tasks.export.example import typical_row
from skewbench.tasks.records.base import digest
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.training import TrainingResult
from skewbench.tasks.versions import versions
from skewbench.tasks.workspace import Workspace, write_atomically

_DATA, _CONDA, _VIRTUALENV = "data/model.zip", "conda.yaml", "python_env.yaml"
_CODE, _LOADER = "code", "skewbench_model_loader"
_EXAMPLE, _REQUEST = "input_example.json", "serving_input_example.json"
# With column types, MLflow would refuse raw rows, or drop a column that differs in case.
_SIGNATURE = ModelSignature(params=ParamSchema([ParamSpec("output", "string", "labels")]))


def save_model_folder(
    folder: Path, dataset: Dataset, training: TrainingResult, workspace: Workspace, **identity: Any
) -> None:
    assert training.model is not None
    write_atomically(folder / _DATA, workspace.payload(training.model.key))
    write_atomically(folder / loader.CARRIED, carried_code())
    (folder / _CODE / f"{_LOADER}.py").write_bytes(source_of(loader.__name__).read_bytes())
    _write_environments(folder, _libraries(training))
    metadata = {
        "method": training.method,
        "target": dataset.target,
        "classes": list(dataset.classes),
        "columns": {name: dataset.columns[name].value for name in dataset.features},
    }
    example = _write_example(folder, dataset, workspace)
    model = Model(
        signature=_SIGNATURE, saved_input_example_info=example, metadata=metadata, **identity
    )
    mlflow.pyfunc.add_to_model(
        model, _LOADER, _DATA, _CODE, conda_env=_CONDA, python_env=_VIRTUALENV
    )
    model.save(str(folder / "MLmodel"))


def folder_digest(dataset: Dataset, training: TrainingResult, workspace: Workspace) -> str:
    """It differs whenever `save_model_folder` would write anything else."""
    assert training.model is not None
    code = carried_code(), source_of(loader.__name__), source_of(__name__)
    environment = platform.python_version(), _libraries(training)
    model = workspace.payload(training.model.key), training.method, dataset.name, dataset.digest
    return digest(*model, *code, environment)


def _libraries(training: TrainingResult) -> dict[str, str]:
    libraries = versions("mlflow", *LIBRARIES) | training.libraries
    libraries.pop(loader.PACKAGE, None)  # on a public registry, that name is somebody else's
    return libraries


def _write_example(folder: Path, dataset: Dataset, workspace: Workspace) -> dict[str, str]:
    kinds = tuple((name, dataset.columns[name]) for name in dataset.features)
    rows = {
        "columns": dataset.features,
        "data": [typical_row(workspace.table(dataset.digest), kinds)],
    }
    (folder / _EXAMPLE).write_text(json.dumps(rows))
    (folder / _REQUEST).write_text(json.dumps({"dataframe_split": rows}))
    return {
        "artifact_path": _EXAMPLE,
        "serving_input_path": _REQUEST,
        "type": "dataframe",
        "pandas_orient": "split",
    }


def _write_environments(folder: Path, libraries: dict[str, str]) -> None:
    python, pins = platform.python_version(), [f"{name}=={v}" for name, v in libraries.items()]
    (folder / "requirements.txt").write_text("\n".join(pins) + "\n")
    conda = {
        "channels": ["conda-forge"],
        "dependencies": [f"python={python}", "pip", {"pip": pins}],
    }
    virtualenv = {
        "python": python,
        "build_dependencies": ["pip"],
        "dependencies": ["-r requirements.txt"],
    }
    for name, environment in {_CONDA: conda, _VIRTUALENV: virtualenv}.items():
        (folder / name).write_text(json.dumps(environment, indent=2))  # JSON is YAML
