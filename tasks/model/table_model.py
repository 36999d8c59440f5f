"""A classifier that takes raw rows, and answers with labels as they were written."""

import re
import warnings
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd

from skewbench.tasks.errors import InputWarning, unknown
from skewbench.tasks.model.card import ModelCard
from skewbench.tasks.model.classifier import Classifier
from skewbench.tasks.model.encoder import TableEncoder
from skewbench.tasks.model.frames import as_frame
from skewbench.tasks.model.new_rows import NewRows, read_new_rows, refuse_lost_thousands
from skewbench.tasks.model.reasons import Explainer, reason_columns, reasons
from skewbench.tasks.records.dataset import Dataset, Notation, ReadingRules
from skewbench.tasks.values.names import find_column

_parsed_rules = cache(ReadingRules.model_validate_json)


@dataclass
class TableModel:
    classifier: Classifier
    classes: list[str]
    rules_json: str  # as text, which any later version of pydantic can load
    card: ModelCard | None = None  # models of format 1 have none

    @classmethod
    def of(cls, classifier: Classifier, dataset: Dataset, card: ModelCard) -> Self:
        rules = dataset.rules.model_dump_json(exclude_defaults=True)
        return cls(classifier, list(dataset.classes), rules, card)

    @property
    def rules(self) -> ReadingRules:
        return _parsed_rules(self.rules_json)

    @property
    def encoder(self) -> TableEncoder:
        return self.classifier.encoder

    def predict_table(self, rows: Any, notation: Notation | None = None) -> pd.DataFrame:
        """Each raw row's ids, its `prediction` and a probability for each class.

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

    def answer(
        self, new: NewRows, ids: list[str] | None = None, n_reasons: int = 0
    ) -> pd.DataFrame:
        """`ids` are the columns to carry through; by default, training's identifiers."""
        columns = [f"probability_{label}" for label in self.classes]
        carried = new.raw[self._id_columns(new.raw, ids)]
        if new.typed.empty:
            explained = reason_columns(min(n_reasons, len(self.encoder.kinds)))
            return beside(carried, pd.DataFrame(columns=["prediction", *columns, *explained]))
        typed = new.typed.reset_index(drop=True)
        predictions = self.classifier.predict(typed)
        table = pd.DataFrame(predictions.probabilities, new.raw.index, columns)
        table.insert(0, "prediction", as_written(self.classes)[predictions.predicted])
        if n_reasons:
            explainer = (
                self.card.explainer
                if self.card
                else Explainer.without_training_rows(self.classifier)
            )
            effects = explainer.effects(self.classifier, typed, predictions.predicted, n_reasons)
            table = table.assign(**reasons(effects, new.raw, n_reasons))
        return beside(carried, table)

    def _id_columns(self, raw: pd.DataFrame, given: list[str] | None) -> list[str]:
        names = raw.columns[~raw.columns.duplicated(keep=False)]
        usual = self.card.identifiers if self.card else []
        found = {name: find_column(name, names) for name in given or usual}
        if missing := [name for name in given or () if found[name] is None]:
            raise unknown("id column", missing[0], names)
        return list(dict.fromkeys(filter(None, found.values())))


def as_written(classes: list[str]) -> np.ndarray:
    """Whole numbers and booleans in their own type, since that prints the same."""
    if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", label) for label in classes):
        return np.array(classes).astype(np.int64)
    if set(classes) == {"False", "True"}:
        return np.array(classes) == "True"
    return np.array(classes, dtype=object)


def beside(ids: pd.DataFrame, table: pd.DataFrame, at: int = 0) -> pd.DataFrame:
    """The table with the ids in it. An id that has the name of one of its columns gets `_id`."""
    for place, (name, cells) in enumerate(ids.items(), at):
        table.insert(place, f"{name}_id" if name in table else name, cells.array)
    return table
