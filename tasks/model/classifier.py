"""A fitted pipeline, with the calibration and the decision rules that follow it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skewbench.algorithms.alignment import Alignment
from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.calibration import Calibration
from skewbench.algorithms.capabilities import predicts_in_one_pass
from skewbench.algorithms.operating_point import OperatingPoint
from skewbench.algorithms.scoring import Predictions
from skewbench.algorithms.validation import widen
from skewbench.tasks.model.encoder import TableEncoder

ROWS_AT_ONCE = 50_000
_NEVER = -1e300  # the decision value of a class that was not trained on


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
        return np.eye(n_classes)[_votes(estimator.predict(X), present)]
    return _for_all_classes(scores, estimator, present, n_classes, absent)


def scores_and_votes(
    estimator: Any, X: Floats, present: Ints, n_classes: int
) -> tuple[Floats, Ints]:
    """`class_scores`, and the class that the estimator itself chooses."""
    if predicts_in_one_pass(estimator):
        labels, scores = estimator.predict_with_proba(X)
        return _for_all_classes(scores, estimator, present, n_classes), _votes(labels, present)
    return class_scores(estimator, X, present, n_classes), _votes(estimator.predict(X), present)


def _for_all_classes(
    scores: Floats, estimator: Any, present: Ints, n_classes: int, absent: float = 0.0
) -> Floats:
    if not np.isfinite(scores).all():
        raise ValueError("The estimator's scores hold NaN or infinity.")
    fitted = np.asarray(getattr(estimator, "classes_", np.arange(len(present))), dtype=int)
    return widen(scores, present[fitted], n_classes, absent)


def _votes(labels: np.ndarray, present: Ints) -> Ints:
    return present[np.ravel(labels).astype(int)]


@dataclass
class Classifier:
    """It takes typed rows, and numbers the classes as the data set does."""

    pipeline: Any  # the steps "encode", "sample" and "snap" if it has a sampler, and "model"
    present: Ints  # the classes that the training rows had
    n_classes: int
    calibrator: Any = None  # turns scores into probabilities, for an estimator without them
    class_weights: Floats | None = None  # the decision rule for the study's metric
    # A saved model's alone, since they are learned from all the trials' test rows.
    alignment: Alignment | None = None
    calibration: Calibration | None = None
    operating_point: OperatingPoint | None = None

    @property
    def estimator(self) -> Any:
        return self.pipeline["model"]

    @property
    def encoder(self) -> TableEncoder:
        return self.pipeline["encode"]

    def probabilities_from(self, scores: Floats) -> Floats:
        if self.calibrator is None:
            return scores
        return class_scores(self.calibrator, scores, *self._own_classes)

    def predict(self, frame: pd.DataFrame) -> Predictions:
        starts = range(0, len(frame), ROWS_AT_ONCE)
        parts = (self.encoder.transform(frame.iloc[at : at + ROWS_AT_ONCE]) for at in starts)
        return Predictions.joined([self._predict_encoded(X) for X in parts])

    def probabilities_of(self, X: Floats) -> Floats:
        """From encoded rows."""
        return self._calibrated(self.probabilities_from(self._scores(X)))

    def _predict_encoded(self, X: Floats) -> Predictions:
        if self.operating_point or self.class_weights is not None:
            scores, votes = self._scores(X), None
        else:
            scores, votes = scores_and_votes(self.estimator, X, *self._own_classes)
        own = self.probabilities_from(scores)
        probabilities = self._calibrated(own)
        if self.operating_point:
            predicted = self.operating_point.decide(probabilities)
        elif self.class_weights is not None:
            predicted = self.present[(own * self.class_weights).argmax(axis=1)]
        else:
            predicted = self.present[votes]
        decisions = widen(scores, self.present, self.n_classes, _NEVER) if self.calibrator else None
        return Predictions(predicted, probabilities, decisions)

    def _scores(self, X: Floats) -> Floats:
        return class_scores(self.estimator, X, *self._own_classes)

    @property
    def _own_classes(self) -> tuple[Ints, int]:
        return np.arange(len(self.present)), len(self.present)

    def _calibrated(self, own: Floats) -> Floats:
        probabilities = widen(own, self.present, self.n_classes)
        if self.alignment:
            probabilities = self.alignment(probabilities)
        return self.calibration(probabilities) if self.calibration else probabilities
