"""An estimator with everything around it that was learned from the training rows."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.scoring import Predictions
from skewbench.algorithms.validation import widen
from skewbench.tasks.errors import InputError, listing, unknown
from skewbench.tasks.model.encoding import Encoder
from skewbench.tasks.records.dataset import Kind, Notation
from skewbench.tasks.values.columns import convert
from skewbench.tasks.values.text import column_name

_ROWS_AT_ONCE = 50_000


def own_scores(estimator: Any, X: Floats, n_classes: int) -> Floats:
    """A column for each class: probabilities, or else decision values, or else the vote itself."""
    if hasattr(estimator, "predict_proba"):
        scores, absent = estimator.predict_proba(X), 0.0
    elif hasattr(estimator, "decision_function"):
        scores = np.asarray(estimator.decision_function(X), dtype=float)
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        absent = min(scores.min(), 0) - 1
    else:
        return np.eye(n_classes)[np.ravel(estimator.predict(X)).astype(int)]
    if not np.isfinite(scores).all():
        raise ValueError("The estimator's scores hold NaN or infinity.")
    fitted = np.asarray(getattr(estimator, "classes_", np.arange(n_classes)), dtype=int)
    return widen(scores, fitted, n_classes, absent)


@dataclass
class TableModel:
    encoder: Encoder
    estimator: Any  # its classes are places in `fitted`
    classes: list[str]
    fitted: Ints  # the classes that the training rows had
    decimal: str | None
    date_order: str | None
    calibrator: Any = None  # turns scores into probabilities, for an estimator without them
    class_weights: Floats | None = None  # the fitted decision rule

    def probabilities_from(self, scores: Floats) -> Floats:
        if self.calibrator is None:
            return scores
        return own_scores(self.calibrator, scores, len(self.fitted))

    def predict_typed(self, frame: pd.DataFrame) -> Predictions:
        predicted, scores = [], []
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            X = self.encoder.encode(frame.iloc[start : start + _ROWS_AT_ONCE])
            scores.append(own_scores(self.estimator, X, len(self.fitted)))
            if self.class_weights is None:
                predicted.append(np.ravel(self.estimator.predict(X)).astype(int))
        own = np.vstack(scores)
        probabilities = self.probabilities_from(own)
        if self.class_weights is not None:
            predicted = [(probabilities * self.class_weights).argmax(axis=1)]
        n_classes = len(self.classes)
        return Predictions(
            self.fitted[np.concatenate(predicted)],
            widen(probabilities, self.fitted, n_classes),
            widen(own, self.fitted, n_classes, own.min() - 1) if self.calibrator else None,
        )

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
        predictions = self.predict_typed(pd.DataFrame(typed))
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
