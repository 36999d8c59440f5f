"""A classifier that takes raw rows, and answers with labels as they were written."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from skewbench.tasks.errors import InputError, listing, unknown
from skewbench.tasks.model.classifier import Classifier
from skewbench.tasks.model.encoder import TableEncoder
from skewbench.tasks.records.dataset import Dataset, Kind, Notation
from skewbench.tasks.values.columns import convert
from skewbench.tasks.values.text import column_name


@dataclass
class TableModel:
    classifier: Classifier
    classes: list[str]
    decimal: str | None
    date_order: str | None

    @classmethod
    def of(cls, classifier: Classifier, dataset: Dataset) -> Self:
        notation = dataset.notation
        return cls(classifier, list(dataset.classes), notation.decimal, notation.date_order)

    @property
    def encoder(self) -> TableEncoder:
        return self.classifier.pipeline["encode"]

    def predict_table(self, rows: pd.DataFrame, notation: Notation | None = None) -> pd.DataFrame:
        """`prediction` and a probability for each class. Columns may be in any order, or extra."""
        rows = rows.rename(columns=column_name)
        if missing := [name for name in self.encoder.kinds if name not in rows]:
            spare = [name for name in rows if name not in self.encoder.kinds]
            hint = str(unknown("column", missing[0], spare)).partition(". ")[2]
            raise InputError(f"The model needs the column {listing(missing)}. {hint}".strip())
        notation = notation or Notation(decimal=self.decimal, date_order=self.date_order)
        typed = {
            name: convert(rows[name], Kind(kind), notation).reset_index(drop=True)
            for name, kind in self.encoder.kinds.items()
        }
        columns = [f"probability_{label}" for label in self.classes]
        if rows.empty:
            return pd.DataFrame(columns=["prediction", *columns])
        predictions = self.classifier.predict(pd.DataFrame(typed))
        table = pd.DataFrame(predictions.probabilities, rows.index, columns)
        table.insert(0, "prediction", self._labels()[predictions.predicted])
        return table

    def _labels(self) -> np.ndarray:
        """As written: whole numbers and booleans in their own type, since that prints the same."""
        if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", label) for label in self.classes):
            return np.array(self.classes).astype(np.int64)
        if set(self.classes) == {"False", "True"}:
            return np.array(self.classes) == "True"
        return np.array(self.classes, dtype=object)
