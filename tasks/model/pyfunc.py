"""A model as `mlflow.pyfunc` uses it. Saved models name this module, so it must not move."""

import io
from typing import Any

import pandas as pd

from skewbench.tasks.errors import unknown
from skewbench.tasks.model.storage import load_model
from skewbench.tasks.model.table_model import TableModel

_OUTPUTS = "labels", "table"


class RawRowsModel:
    def __init__(self, path: str) -> None:
        self._model = load_model(path)
        self._labels = _as_pandas_reads(self._model.classes)

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> Any:
        if (output := (params or {}).get("output", "labels")) not in _OUTPUTS:
            raise unknown("output", output, _OUTPUTS)
        table = self._model.predict_table(model_input)
        table["prediction"] = self._labels[table["prediction"].astype("str")].array
        return table if output == "table" else table["prediction"].to_numpy()

    def warm_up(self) -> None:
        """Compile now what the first request would otherwise wait for."""
        blank = pd.DataFrame(index=[0], columns=list(self._model.encoder.kinds))
        self._model.answer(self._model.read(blank))

    def get_raw_model(self) -> TableModel:
        return self._model


def _as_pandas_reads(classes: list[str]) -> pd.Series:
    """So that predictions compare equal with the label column of `read_csv`."""
    written = pd.Series(classes, classes)
    read = pd.read_csv(io.StringIO(written.to_csv(index=False)), na_filter=False).iloc[:, 0]
    return read.set_axis(classes) if read.nunique() == len(classes) else written


def _load_pyfunc(path: str) -> RawRowsModel:
    return RawRowsModel(path)
