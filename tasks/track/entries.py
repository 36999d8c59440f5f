"""The names of tags, and values in the forms that MLflow takes."""

import re
import time
from typing import Any

from mlflow import entities

from skewbench.tasks.records.base import digest

RUN_TAG, FLOW_RUN_TAG, COMPLETE_TAG = "skewbench.run", "prefect.flow_run_id", "skewbench.complete"
PARENT_TAG, NOTE_TAG = "mlflow.parentRunId", "mlflow.note.content"
MODEL_TAG, CONTENT_TAG, MAKER_TAG = "skewbench.model", "skewbench.content", "skewbench.model_run"
LONGEST_NAME, LONGEST_VALUE = 240, 5000  # SQLite ignores MLflow's limits, but PostgreSQL does not


def milliseconds(seconds: float) -> int:
    return int(seconds * 1e3)


def metric(name: str, value: float, step: int = 0, model: str | None = None) -> entities.Metric:
    return entities.Metric(name, value, milliseconds(time.time()), step, model_id=model)


def params(values: dict[str, Any]) -> list[entities.Param]:
    return [entities.Param(name, str(value)[:LONGEST_VALUE]) for name, value in values.items()]


def model_name(name: str) -> str:
    """One that MLflow allows, and that differs whenever `name` does."""
    plain = re.sub(r"[^\w -]", "_", name)[:LONGEST_NAME]
    return name if plain == name else f"{plain}-{digest(name)[:6]}"
