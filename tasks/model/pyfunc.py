"""What `mlflow.pyfunc.load_model` calls. Saved models name this module, so it must not move."""

from typing import Any

import pandas as pd

from skewbench.tasks.model.storage import load_model


class RawRowsModel:
    def __init__(self, path: str) -> None:
        self._model = load_model(path)

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> Any:
        """The labels; or with `params={"probabilities": True}`, a table that has those too."""
        table = self._model.predict_table(pd.DataFrame(model_input))
        return table if (params or {}).get("probabilities") else table["prediction"].to_numpy()

    def get_raw_model(self) -> Any:
        return self._model


def _load_pyfunc(path: str) -> RawRowsModel:
    return RawRowsModel(path)
