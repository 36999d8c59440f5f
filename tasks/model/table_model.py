"""A classifier that takes raw rows, and answers with labels as they were written."""

import re
import warnings
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd

from skewbench.tasks.errors import InputWarning
from skewbench.tasks.model.classifier import Classifier
from skewbench.tasks.model.encoder import TableEncoder
from skewbench.tasks.model.frames import as_frame
from skewbench.tasks.model.new_rows import NewRows, read_new_rows, refuse_lost_thousands
from skewbench.tasks.records.dataset import Dataset, Notation, ReadingRules

_parsed_rules = cache(ReadingRules.model_validate_json)


@dataclass
class TableModel:
    classifier: Classifier
    classes: list[str]
    rules_json: str  # as text, which any later version of pydantic can load

    @classmethod
    def of(cls, classifier: Classifier, dataset: Dataset) -> Self:
        rules = dataset.rules.model_dump_json(exclude_defaults=True)
        return cls(classifier, list(dataset.classes), rules)

    @property
    def rules(self) -> ReadingRules:
        return _parsed_rules(self.rules_json)

    @property
    def encoder(self) -> TableEncoder:
        return self.classifier.pipeline["encode"]

    def predict_table(self, rows: Any, notation: Notation | None = None) -> pd.DataFrame:
        """`prediction` and a probability for each class, for each of these raw rows.

        They may be a DataFrame, an array, records or one record. `notation` overrides the decimal
        mark or the date order of training.
        """
        new = self.read(as_frame(rows, self.rules), notation)
        if not (notation and notation.decimal):
            refuse_lost_thousands(new, self.rules)
        for remark in new.remarks:
            warnings.warn(remark, InputWarning, stacklevel=2)
        return self.answer(new)

    def read(self, rows: pd.DataFrame, notation: Notation | None = None) -> NewRows:
        """Columns may be in any order, or extra; or numbered 0, 1, ... in training's order."""
        return read_new_rows(rows, self.encoder, self.rules, notation or Notation())

    def answer(self, new: NewRows) -> pd.DataFrame:
        columns = [f"probability_{label}" for label in self.classes]
        if new.typed.empty:
            return pd.DataFrame(columns=["prediction", *columns])
        predictions = self.classifier.predict(new.typed.reset_index(drop=True))
        table = pd.DataFrame(predictions.probabilities, new.raw.index, columns)
        table.insert(0, "prediction", self._labels()[predictions.predicted])
        return table

    def _labels(self) -> np.ndarray:
        """As written: whole numbers and booleans in their own type, since that prints the same."""
        if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", label) for label in self.classes):
            return np.array(self.classes).astype(np.int64)
        if set(self.classes) == {"False", "True"}:
            return np.array(self.classes) == "True"
        return np.array(self.classes, dtype=object)
