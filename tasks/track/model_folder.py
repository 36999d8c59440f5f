"""A saved model as an MLflow model folder.

MLflow's own `save_model` would scan every installed package, and copy in the uv.lock and
pyproject.toml of the user's working folder.
"""

import json
import platform
from pathlib import Path
from typing import Any

import mlflow.pyfunc
from mlflow.models import Model

from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.training import TrainingResult
from skewbench.tasks.versions import versions
from skewbench.tasks.workspace import Workspace, write_atomically

_DATA, _CONDA, _VIRTUALENV = "data/model.zip", "conda.yaml", "python_env.yaml"


def save_model_folder(
    folder: Path, dataset: Dataset, training: TrainingResult, workspace: Workspace, **identity: Any
) -> None:
    """It has no signature, whose strict types would refuse raw rows; the model checks columns."""
    assert training.model is not None
    write_atomically(folder / _DATA, workspace.payload(training.model.key))
    _write_environments(folder, versions("mlflow", "skewbench", "skops") | training.libraries)
    metadata = {
        "method": training.method,
        "target": dataset.target,
        "classes": list(dataset.classes),
        "columns": {name: dataset.columns[name].value for name in dataset.features},
    }
    model = Model(metadata=metadata, **identity)
    mlflow.pyfunc.add_to_model(
        model, "skewbench.tasks.model.pyfunc", _DATA, conda_env=_CONDA, python_env=_VIRTUALENV
    )
    model.save(str(folder / "MLmodel"))


def _write_environments(folder: Path, libraries: dict[str, str]) -> None:
    python, pins = platform.python_version(), [f"{name}=={v}" for name, v in libraries.items()]
    (folder / "requirements.txt").write_text("\n".join(pins))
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
