"""Out-of-fold predictions of whole pipelines, and tuning by them."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ParameterGrid, ParameterSampler

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.capabilities import Settings
from skewbench.algorithms.scoring import Input, Metric, Predictions, as_metric, merit
from skewbench.tasks.methods.method import Method
from skewbench.tasks.model.classifier import class_scores, scores_and_votes
from skewbench.tasks.train.pipeline import TrainingData, fit_pipeline


@dataclass(frozen=True)
class OutOfFold:
    """What each candidate made of the held-out rows. Any metric can choose from it."""

    scores: Floats  # [candidate, held-out row, class]
    predicted: Ints  # [candidate, held-out row]
    are_probabilities: bool
    seconds: float


def held_out_labels(data: TrainingData) -> Ints:
    """One fold after another."""
    return np.concatenate([data.labels[:0], *(data.labels[held] for _, held in data.folds)])


def candidates(method: Method, seed: int) -> list[Settings]:
    grid = ParameterGrid(method.spec.search)
    if method.budget is None or method.budget >= len(grid):
        return list(grid)
    return list(ParameterSampler(method.spec.search, method.budget, random_state=seed))


def out_of_fold(
    method: Method, tried: list[Settings], data: TrainingData, seed: int, calibrate: bool
) -> OutOfFold:
    started, shape = time.perf_counter(), (len(tried), len(held_out_labels(data)))
    scores, predicted = np.empty((*shape, len(data.classes))), np.empty(shape, dtype=np.int64)
    are_probabilities = True
    for (train, held), places in zip(data.folds, _places(data), strict=True):
        fold, matrices = data.take(train), {}
        for at, settings in enumerate(tried):
            pipeline = fit_pipeline(method, settings, fold, seed, calibrate=calibrate)
            encoder, estimator = pipeline["encode"], pipeline["model"]
            if encoder not in matrices:
                matrices[encoder] = encoder.transform(data.frame.iloc[held])
            X = matrices[encoder]
            answers = scores_and_votes(estimator, X, fold.present, len(data.classes))
            scores[at, places], predicted[at, places] = answers
            are_probabilities &= hasattr(estimator, "predict_proba")
    return OutOfFold(scores, predicted, are_probabilities, time.perf_counter() - started)


def best_candidate(
    found: OutOfFold, metric: str | Metric, data: TrainingData, positive: int | None
) -> int:
    """The one with the best mean over the inner folds.

    Ties, as when G-mean is 0 throughout, go to the better balanced accuracy, then to the first.
    """
    truth = held_out_labels(data)
    folds = [places for places in _places(data) if np.ptp(truth[places])]

    def merits(at: int) -> list[float]:
        scores, predicted = found.scores[at], found.predicted[at]
        if as_metric(metric).reads is Input.PROBABILITIES and not found.are_probabilities:
            classes = np.arange(len(data.classes))
            scores = class_scores(fit_calibrator(scores, truth), scores, classes, len(classes))
        each = [(truth[fold], Predictions(predicted[fold], scores[fold])) for fold in folds]
        # Rounded, so that the order of a sum cannot decide a tie.
        return [
            round(sum(merit(name, *pair, positive) for pair in each), 12)
            for name in (metric, "balanced_accuracy")
        ]

    return max(range(len(found.scores)), key=merits)


def fit_calibrator(scores: Floats, truth: Ints) -> Any:
    return LogisticRegression(max_iter=1000).fit(scores, truth)


def _places(data: TrainingData) -> list[slice]:
    """Where each fold lies among the held-out rows."""
    ends = np.cumsum([0, *(len(held) for _, held in data.folds)])
    return list(map(slice, ends[:-1], ends[1:], strict=True))
