"""A fitted pipeline, with the calibration and the decision rule that follow it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.scoring import Predictions
from skewbench.algorithms.validation import widen

_ROWS_AT_ONCE = 50_000


def class_scores(estimator: Any, X: Floats, present: Ints, n_classes: int) -> Floats:
    """A column for each class: probabilities, or else decision values, or else the vote itself.

    The estimator's own classes are places in `present`.
    """
    if hasattr(estimator, "predict_proba"):
        scores, absent = estimator.predict_proba(X), 0.0
    elif hasattr(estimator, "decision_function"):
        scores = np.asarray(estimator.decision_function(X), dtype=float)
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        absent = min(scores.min(), 0) - 1
    else:
        return np.eye(n_classes)[votes(estimator, X, present)]
    if not np.isfinite(scores).all():
        raise ValueError("The estimator's scores hold NaN or infinity.")
    fitted = np.asarray(getattr(estimator, "classes_", np.arange(len(present))), dtype=int)
    return widen(scores, present[fitted], n_classes, absent)


def votes(estimator: Any, X: Floats, present: Ints) -> Ints:
    return present[np.ravel(estimator.predict(X)).astype(int)]


@dataclass
class Classifier:
    """It takes typed rows, and numbers the classes as the data set does."""

    pipeline: Any  # the steps "encode", "sample" and "snap" if it has a sampler, and "model"
    present: Ints  # the classes that the training rows had
    n_classes: int
    calibrator: Any = None  # turns scores into probabilities, for an estimator without them
    class_weights: Floats | None = None  # the fitted decision rule

    @property
    def estimator(self) -> Any:
        return self.pipeline["model"]

    def probabilities_from(self, scores: Floats) -> Floats:
        if self.calibrator is None:
            return scores
        return class_scores(
            self.calibrator, scores, np.arange(len(self.present)), len(self.present)
        )

    def predict(self, frame: pd.DataFrame) -> Predictions:
        own_numbers, predicted, parts = np.arange(len(self.present)), [], []
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            X = self.pipeline["encode"].transform(frame.iloc[start : start + _ROWS_AT_ONCE])
            parts.append(class_scores(self.estimator, X, own_numbers, len(own_numbers)))
            if self.class_weights is None:
                predicted.append(votes(self.estimator, X, own_numbers))
        scores = np.vstack(parts)
        probabilities = self.probabilities_from(scores)
        if self.class_weights is not None:
            predicted = [(probabilities * self.class_weights).argmax(axis=1)]
        return Predictions(
            self.present[np.concatenate(predicted)],
            widen(probabilities, self.present, self.n_classes),
            widen(scores, self.present, self.n_classes, scores.min() - 1)
            if self.calibrator
            else None,
        )
