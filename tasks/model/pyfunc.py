"""What `mlflow.pyfunc.load_model` calls. Saved models name this module, so it must not move."""

from typing import Any

import pandas as pd

from skewbench.tasks.model.storage import load_model


class RawRowsModel:
    def __init__(self, path: str) -> None:
        self._model = load_model(path)

    def predict(self, model_input: Any, params: Any = None) -> Any:
        return self._model.predict_table(pd.DataFrame(model_input))["prediction"].to_numpy()

    def get_raw_model(self) -> Any:
        """Its `predict_table` gives probabilities too."""
        return self._model


def _load_pyfunc(path: str) -> RawRowsModel:
    return RawRowsModel(path)
