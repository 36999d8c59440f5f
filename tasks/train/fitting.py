"""Fitting one model. Nothing here sees a test row, but for the method that says it does."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ParameterGrid, ParameterSampler

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.decision_rule import fit_class_weights
from skewbench.algorithms.fallback import note_fallback
from skewbench.algorithms.scoring import METRICS, Predictions, merit
from skewbench.tasks.methods.assemble import Setting, assemble, is_ours, with_params
from skewbench.tasks.methods.resolve import Recipe
from skewbench.tasks.model.encoding import Encoder
from skewbench.tasks.model.table_model import TableModel, own_scores
from skewbench.tasks.records import Dataset
from skewbench.tasks.split.division import Pairs
from skewbench.tasks.split.splits import Split


@dataclass
class Fitted:
    model: TableModel
    chosen: dict[str, Any] = field(default_factory=dict)
    diagnostics: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class _Rows:
    X: Floats
    labels: Ints  # numbered among the classes that are present
    folds: Pairs
    positive: int | None

    @property
    def n_classes(self) -> int:
        return int(self.labels.max()) + 1


def fit_model(
    table: pd.DataFrame,
    dataset: Dataset,
    split: Split,
    recipe: Recipe,
    seed: int,
    chosen: dict[str, Any],
) -> Fitted:
    """Fit on the split's training rows. Settings in `chosen` are used instead of searched for."""
    frame, codes = table.iloc[split.train], table[dataset.target].cat.codes.to_numpy(np.int64)
    present, labels = np.unique(codes[split.train], return_inverse=True)
    encoder = Encoder.fit(frame, {name: dataset.columns[name] for name in dataset.features}, labels)
    folds = [(train, held) for train, held in split.inner if np.ptp(labels[train])]
    rows = _Rows(encoder.encode(frame), labels, folds, dataset.positive_number)
    classes, notation = list(dataset.classes), dataset.notation
    model = TableModel(encoder, None, classes, present, notation.decimal, notation.date_order)
    if len(present) < 2 or not np.ptp(rows.X, axis=0).any():
        note_fallback("The training rows have one class or no varying column; priors were used.")
        model.estimator = DummyClassifier().fit(rows.X, labels)
        return Fitted(model)
    for label in np.setdiff1d(np.arange(len(classes)), present):
        note_fallback(f"The class {classes[label]!r} has no training rows, so is never predicted.")

    sizes = [np.bincount(labels), *(np.bincount(labels[train]) for train, _ in folds)]
    smallest = min(int(each[each > 0].min()) for each in sizes)
    setting = Setting(seed, [classes[at] for at in present], smallest, encoder.category_blocks)
    if recipe.search and not chosen:
        chosen = _search(assemble(recipe, setting, {}), recipe, rows, seed)
    estimator, extra = assemble(recipe, setting, chosen), {}
    if recipe.method.sees_test_rows:
        tested = split.test[np.isin(codes[split.test], present)]
        extra = {"X_val": encoder.encode(table.iloc[tested])}
        extra["y_val"] = np.searchsorted(present, codes[tested])
    model.estimator = _fit_on_inner_folds(estimator, rows, extra)
    if is_ours(estimator) and not chosen:
        chosen = getattr(estimator, "best_params_", {})
    if recipe.spec.tune_threshold or not hasattr(estimator, "predict_proba"):
        _fit_on_held_out_scores(model, assemble(recipe, setting, chosen), recipe, rows)
    scores = getattr(estimator, "validation_scores_", {}) if extra else {}
    return Fitted(model, chosen, {name: each.tolist() for name, each in scores.items()})


def _fit_on_inner_folds(estimator: Any, rows: _Rows, extra: dict[str, Any]) -> Any:
    """Our estimators tune on the study's inner folds, which respect groups and time."""
    if not (is_ours(estimator) and "cv" in estimator.get_params(deep=False)):
        estimator.fit(rows.X, rows.labels)
        return estimator
    own_cv = estimator.cv
    estimator.set_params(cv=rows.folds).fit(rows.X, rows.labels, **extra)
    return estimator.set_params(cv=own_cv)


def _search(estimator: Any, recipe: Recipe, rows: _Rows, seed: int) -> dict[str, Any]:
    """The candidate with the best mean over the inner folds; the first among equals."""
    grid, metric = ParameterGrid(recipe.search), str(recipe.metric)
    count = min(recipe.budget or len(grid), len(grid))
    candidates = list(ParameterSampler(recipe.search, count, random_state=seed))
    candidates = list(grid) if count == len(grid) else candidates
    folds = [(train, held) for train, held in rows.folds if np.ptp(rows.labels[held])]
    if not folds:
        note_fallback("Too few rows to tune on, so the middle of the search space was used.")
        return grid[len(grid) // 2]
    if is_ours(estimator) and hasattr(estimator, "probability") and metric != "log_loss":
        estimator.set_params(probability=False)  # calibrating every candidate costs sixfold

    def score(candidate: dict[str, Any], train: Ints, held: Ints) -> float:
        fitted = with_params(estimator, candidate)
        fitted.fit(rows.X[train], rows.labels[train])
        scores = own_scores(fitted, rows.X[held], rows.n_classes)
        predicted = fitted.predict(rows.X[held]) if METRICS[metric].from_labels else held * 0
        return merit(metric, rows.labels[held], Predictions(predicted, scores), rows.positive)

    return max(candidates, key=lambda each: round(sum(score(each, *fold) for fold in folds), 12))


def _fit_on_held_out_scores(model: TableModel, unfitted: Any, recipe: Recipe, rows: _Rows) -> None:
    """Give the model probabilities if it has none, and a decision rule if one is asked for."""
    parts = []
    for train, held in rows.folds:
        fitted = clone(unfitted)
        fitted.fit(rows.X[train], rows.labels[train])
        parts.append((own_scores(fitted, rows.X[held], rows.n_classes), rows.labels[held]))
    if not parts or not np.ptp(np.concatenate([truth for _, truth in parts])):
        note_fallback("Too few rows to hold out, so the training rows' own scores were used.")
        parts = [(own_scores(model.estimator, rows.X, rows.n_classes), rows.labels)]
    scores, truth = map(np.concatenate, zip(*parts, strict=True))
    if not hasattr(model.estimator, "predict_proba"):
        model.calibrator = LogisticRegression(max_iter=1000).fit(scores, truth)
    if recipe.spec.tune_threshold:
        probabilities = model.probabilities_from(scores)
        model.class_weights = fit_class_weights(
            truth, probabilities, str(recipe.metric), rows.positive
        )
