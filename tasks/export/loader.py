"""What MLflow calls to load a model's folder, into which this file is copied.

Python imports it once in a process, from whichever folder comes first. So it takes all that it
needs from the path that it is given, and the places of the files in a folder must not change.
"""

import atexit
import importlib
import json
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from mlflow.exceptions import MlflowException

PACKAGE = "skewbench"
CARRIED = "code/skewbench.zip"


class ServedModel:
    """MLflow's server hides the message of every error but its own."""

    def __init__(self, model: Any, input_error: type[Exception]) -> None:
        self._model, self._input_error = model, input_error
        self._bad_rows: Any = type("BadRows", (MlflowException, input_error), {})

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> Any:
        try:
            return self._model.predict(model_input, params)
        except self._input_error as error:
            raise self._bad_rows.invalid_parameter_value(str(error)) from None

    def get_raw_model(self) -> Any:
        return self._model.get_raw_model()


def _load_pyfunc(path: str) -> ServedModel:
    with zipfile.ZipFile(path) as archive:
        needed = json.loads(archive.read("format.json"))["format"]
    is_in_use = PACKAGE in sys.modules
    # An installed skewbench comes first: the carried part of it would hide the rest.
    if is_carried := _format_at_hand() < needed:
        if is_in_use:
            raise MlflowException(
                f"This process has imported a {PACKAGE} that cannot read models of format {needed}."
                " Upgrade it, or load the model in a process that has not imported it."
            )
        _use_carried(Path(path).parents[1] / CARRIED)
    model = importlib.import_module(f"{PACKAGE}.tasks.model.pyfunc").RawRowsModel(path)
    if is_carried:
        model.warm_up()
    return ServedModel(model, importlib.import_module(f"{PACKAGE}.tasks.errors").InputError)


def _format_at_hand() -> int:
    try:
        return importlib.import_module(f"{PACKAGE}.tasks.model.storage").FORMAT
    except ImportError, AttributeError:
        return 0


def _use_carried(code: Path) -> None:
    """Unpacked into a private folder, since numba needs one that it can write its cache to."""
    for name in [name for name in sys.modules if name.partition(".")[0] == PACKAGE]:
        del sys.modules[name]
    folder = tempfile.mkdtemp(prefix=f"{PACKAGE}-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with zipfile.ZipFile(code) as archive:
        archive.extractall(folder)
    sys.path.insert(0, folder)
