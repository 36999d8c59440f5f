"""A function in the manner of scikit-learn's metrics, as a `Metric`."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from skewbench.algorithms.scoring import Input, LabelledPredictions, Metric

_READS = {"y_score": Input.RANKING} | dict.fromkeys(["y_proba", "y_prob"], Input.PROBABILITIES)
_EXPECTED_ROWS = 20_000  # among so many, fractions of a row can be rounded away


def metric_from(function: Callable[..., Any], title: str) -> Metric:
    """From f(y_true, y_pred), f(y_true, y_score) or f(y_true, y_proba).

    With two classes, 1 is the positive one, and scores and probabilities are its alone.
    `f.higher_is_better = False` makes it a loss.
    """
    signature = inspect.signature(function)
    signature.bind("truth", "answers")
    reads = _READS.get([*signature.parameters, ""][1], Input.COUNTS)
    higher = bool(getattr(function, "higher_is_better", True))
    summary = (inspect.getdoc(function) or "The study's own metric.").partition("\n")[0]
    definition = summary + " Lower is better." * (not higher)
    return Metric(title, definition, _Score(function, reads), higher, reads)


@dataclass(frozen=True)
class _Score:
    function: Callable[..., Any]
    reads: Input

    def __call__(self, labelled: LabelledPredictions) -> float:
        positive, predictions = labelled.positive, labelled.predictions
        if self.reads is Input.COUNTS:
            # From the confusion matrix, so that it also serves where that is an expected one.
            counts = labelled.counts
            if counts.dtype.kind == "f":
                counts = np.rint(counts * _EXPECTED_ROWS / counts.sum()).astype(np.int64)
            truth, answers = np.divmod(np.arange(counts.size).repeat(counts.ravel()), len(counts))
            answers = answers if positive is None else (answers == positive).astype(np.int64)
        else:
            is_ranking = self.reads is Input.RANKING
            answers = predictions.ranking_scores if is_ranking else predictions.probabilities
            truth, answers = labelled.truth, answers if positive is None else answers[:, positive]
        truth = truth if positive is None else (truth == positive).astype(np.int64)
        if not math.isfinite(score := float(self.function(truth.copy(), answers.copy()))):
            raise ValueError(f"it gave {score}")
        return score
