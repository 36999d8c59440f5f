"""Fitting one model. Nothing here sees a test row, but for the method that says it does."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

from skewbench.algorithms.arrays import Floats
from skewbench.algorithms.decision_rule import fit_class_weights
from skewbench.algorithms.fallback import note_fallback
from skewbench.tasks.methods.assemble import Setting, assemble, is_ours
from skewbench.tasks.methods.resolve import Recipe
from skewbench.tasks.model.encoding import Encoder
from skewbench.tasks.model.table_model import TableModel, own_scores
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.split.splits import Split
from skewbench.tasks.train.rows import Rows
from skewbench.tasks.train.search import Choice, Search, tune


@dataclass
class Fitted:
    model: TableModel
    chosen: dict[str, Any] = field(default_factory=dict)
    diagnostics: dict[str, Any] = field(default_factory=dict)
    search: Search | None = None


def fit_model(
    table: pd.DataFrame,
    dataset: Dataset,
    split: Split,
    recipe: Recipe,
    seed: int,
    chosen: dict[str, Any],
    earlier_search: Search | None,
) -> Fitted:
    """Fit on the split's training rows. Settings in `chosen` are used instead of searched for."""
    frame, codes = table.iloc[split.train], table[dataset.target].cat.codes.to_numpy(np.int64)
    present, labels = np.unique(codes[split.train], return_inverse=True)
    encoder = Encoder.fit(frame, {name: dataset.columns[name] for name in dataset.features}, labels)
    folds = [(train, held) for train, held in split.inner if np.ptp(labels[train])]
    rows = Rows(encoder.encode(frame), labels, folds, dataset.positive_number)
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
    choice = Choice(chosen)
    if recipe.search and not chosen:
        choice = tune(assemble(recipe, setting, {}), recipe, rows, seed, earlier_search)
    np.random.seed(seed)  # for estimators that draw from the global generator
    chosen = choice.params
    estimator, extra = assemble(recipe, setting, chosen), {}
    if recipe.method.sees_test_rows:
        tested = split.test[np.isin(codes[split.test], present)]
        extra = {"X_val": encoder.encode(table.iloc[tested])}
        extra["y_val"] = np.searchsorted(present, codes[tested])
    model.estimator = _fit_on_inner_folds(estimator, rows, extra)
    if is_ours(estimator) and not chosen:
        chosen = getattr(estimator, "best_params_", {})
    if recipe.spec.tune_threshold or not hasattr(estimator, "predict_proba"):
        if (held_out := choice.held_out_scores) is None:
            held_out = _held_out_scores(assemble(recipe, setting, chosen), rows)
        _fit_on_held_out_scores(model, held_out, recipe, rows)
    scores = getattr(estimator, "validation_scores_", {}) if extra else {}
    diagnostics = {name: each.tolist() for name, each in scores.items()}
    return Fitted(model, chosen, diagnostics, choice.search)


def _fit_on_inner_folds(estimator: Any, rows: Rows, extra: dict[str, Any]) -> Any:
    """Our estimators tune on the study's inner folds, which respect groups and time."""
    if not (is_ours(estimator) and "cv" in estimator.get_params(deep=False)):
        estimator.fit(rows.X, rows.labels)
        return estimator
    own_cv = estimator.cv
    estimator.set_params(cv=rows.folds).fit(rows.X, rows.labels, **extra)
    return estimator.set_params(cv=own_cv)


def _held_out_scores(unfitted: Any, rows: Rows) -> Floats:
    parts = [np.empty((0, rows.n_classes))]
    for train, held in rows.folds:
        fitted = clone(unfitted)
        fitted.fit(rows.X[train], rows.labels[train])
        parts.append(own_scores(fitted, rows.X[held], rows.n_classes))
    return np.vstack(parts)


def _fit_on_held_out_scores(model: TableModel, scores: Floats, recipe: Recipe, rows: Rows) -> None:
    """Give the model probabilities if it has none, and a decision rule if one is asked for."""
    truth = rows.held_out_labels
    if len(np.unique(truth)) < 2:
        note_fallback("Too few rows to hold out, so the training rows' own scores were used.")
        scores, truth = own_scores(model.estimator, rows.X, rows.n_classes), rows.labels
    if not hasattr(model.estimator, "predict_proba"):
        model.calibrator = LogisticRegression(max_iter=1000).fit(scores, truth)
    if recipe.spec.tune_threshold:
        probabilities = model.probabilities_from(scores)
        model.class_weights = fit_class_weights(
            truth, probabilities, str(recipe.metric), rows.positive
        )
