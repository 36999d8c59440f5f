"""Fitting one model: tune its pipeline, fit it, and calibrate it.

Nothing here sees a test row, but for the method that says it does.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.capabilities import Settings, capabilities_of
from skewbench.algorithms.decision_rule import fit_class_weights
from skewbench.algorithms.fallback import note_fallback
from skewbench.tasks.methods.method import Method
from skewbench.tasks.model.classifier import Classifier, class_scores
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.split.division import Divider
from skewbench.tasks.split.splits import Split
from skewbench.tasks.train import search
from skewbench.tasks.train.pipeline import TrainingData, fit_pipeline
from skewbench.tasks.train.search import OutOfFold


@dataclass
class Fitted:
    classifier: Classifier
    chosen: Settings = field(default_factory=dict)
    diagnostics: dict[str, Any] = field(default_factory=dict)
    search: OutOfFold | None = None


def fit_model(
    table: pd.DataFrame,
    dataset: Dataset,
    split: Split,
    method: Method,
    seed: int,
    chosen: Settings,
    earlier_search: OutOfFold | None,
) -> Fitted:
    """Fit on the split's training rows. Settings in `chosen` are used instead of searched for."""
    kinds, classes = (
        {name: dataset.columns[name].value for name in dataset.features},
        dataset.classes,
    )
    whole = TrainingData(
        table,
        kinds,
        split.as_trained_on(Divider.of(dataset, table)),
        list(classes),
        np.arange(len(classes)),
    )
    data, positive = whole.take(split.train, split.inner), dataset.positive_number
    if priors := _priors_if_nothing_to_learn(data, whole.classes):
        return Fitted(priors)

    found, best = None, 0
    if method.spec.search and not chosen:
        chosen, found, best = _tuned(method, data, seed, positive, earlier_search)
    test_rows = _test_rows(whole, split, data) if method.definition.sees_test_rows else None
    pipeline = fit_pipeline(method, chosen, data, seed, validation=test_rows)
    classifier = Classifier(pipeline, data.present, len(classes))
    estimator, can = classifier.estimator, capabilities_of(classifier.estimator)
    if can.with_settings and not chosen:
        chosen = getattr(estimator, "best_params_", {})

    has_probabilities = hasattr(estimator, "predict_proba")
    if method.spec.tune_threshold or not has_probabilities:
        if found and found.are_probabilities == has_probabilities:
            scores = found.scores[best]
        else:
            (scores,) = search.out_of_fold(method, [chosen], data, seed, calibrate=True).scores
        _calibrate(classifier, scores, method, data, positive)
    selection = getattr(estimator, "validation_scores_", {}) if test_rows else {}
    return Fitted(classifier, chosen, {name: s.tolist() for name, s in selection.items()}, found)


def _priors_if_nothing_to_learn(data: TrainingData, classes: list[str]) -> Classifier | None:
    for label in (each for each in classes if each not in data.classes and len(data.classes) > 1):
        note_fallback(f"The class {label!r} has no training rows, so is never predicted.")
    encoder, X = data.encoded(use_labels=len(data.classes) > 1)
    if len(data.classes) > 1 and np.ptp(X, axis=0).any():
        return None
    note_fallback("The training rows have one class or no varying column; priors were used.")
    steps = [("encode", encoder), ("model", DummyClassifier().fit(X, data.labels))]
    return Classifier(Pipeline(steps), data.present, len(classes))


def _tuned(
    method: Method, data: TrainingData, seed: int, positive: int | None, earlier: OutOfFold | None
) -> tuple[Settings, OutOfFold | None, int]:
    """The best settings, every candidate's predictions, and the best one's place among those."""
    if not any(np.ptp(data.labels[held]) for _, held in data.folds):
        note_fallback("Too few rows to tune on, so the middle of the search space was used.")
        grid = ParameterGrid(method.spec.search)
        return grid[len(grid) // 2], None, 0
    tried = search.candidates(method, seed)
    found = earlier or search.out_of_fold(method, tried, data, seed, calibrate=False)
    best = search.best_candidate(found, method.aim(), data, positive)
    return tried[best], found, best


def _test_rows(whole: TrainingData, split: Split, data: TrainingData) -> tuple[pd.DataFrame, Ints]:
    """Those of the classes that were trained on."""
    rows = split.test[np.isin(whole.labels[split.test], data.present)]
    return whole.frame.iloc[rows], np.searchsorted(data.present, whole.labels[rows])


def _calibrate(
    classifier: Classifier, scores: Floats, method: Method, data: TrainingData, positive: int | None
) -> None:
    """From out-of-fold scores: probabilities if it has none, and any decision rule."""
    truth, classes = search.held_out_labels(data), np.arange(len(data.classes))
    if len(np.unique(truth)) < 2:
        note_fallback("Too few rows to hold out, so the training rows' own scores were used.")
        X, truth = classifier.pipeline["encode"].transform(data.frame), data.labels
        scores = class_scores(classifier.estimator, X, classes, len(classes))
    if not hasattr(classifier.estimator, "predict_proba"):
        classifier.calibrator = search.fit_calibrator(scores, truth)
    if method.spec.tune_threshold:
        probabilities = classifier.probabilities_from(scores)
        classifier.class_weights = fit_class_weights(truth, probabilities, method.aim(), positive)
