"""Tuning a method on the inner folds."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid, ParameterSampler

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.fallback import note_fallback
from skewbench.algorithms.scoring import Predictions, merit
from skewbench.tasks.methods.assemble import is_ours, with_params
from skewbench.tasks.methods.resolve import Recipe
from skewbench.tasks.model.table_model import own_scores
from skewbench.tasks.train.rows import Rows


@dataclass(frozen=True)
class Search:
    """What each candidate made of the held-out rows. Any metric can choose from it."""

    scores: Floats  # [candidate, held-out row, class]
    predicted: Ints  # [candidate, held-out row]
    seconds: float


@dataclass(frozen=True)
class Choice:
    params: dict[str, Any]
    search: Search | None = None
    held_out_scores: Floats | None = None  # if they are on the final estimator's scale


def tune(estimator: Any, recipe: Recipe, rows: Rows, seed: int, earlier: Search | None) -> Choice:
    """The candidate with the best mean over the inner folds.

    Ties, as when G-mean is 0 throughout, go to the better balanced accuracy, then to the first.
    """
    grid, metric = ParameterGrid(recipe.search), str(recipe.metric)
    if not any(np.ptp(rows.labels[held]) for _, held in rows.folds):
        note_fallback("Too few rows to tune on, so the middle of the search space was used.")
        return Choice(grid[len(grid) // 2])
    is_sampled = recipe.budget is not None and recipe.budget < len(grid)
    candidates = list(
        ParameterSampler(recipe.search, recipe.budget, random_state=seed) if is_sampled else grid
    )
    # Calibrating every candidate SVM would cost sixfold.
    model = estimator["model"] if recipe.spec.sampler else estimator
    uncalibrated = is_ours(model) and hasattr(model, "probability") and metric != "log_loss"
    if uncalibrated:
        model.set_params(probability=False)
    np.random.seed(seed)  # for estimators that draw from the global generator
    search = earlier or _try_all(estimator, candidates, rows)
    best = max(
        range(len(candidates)),
        key=lambda at: [_merit(search, at, name, rows) for name in (metric, "balanced_accuracy")],
    )
    return Choice(candidates[best], search, None if uncalibrated else search.scores[best])


def _try_all(estimator: Any, candidates: list[dict[str, Any]], rows: Rows) -> Search:
    started, shape = time.perf_counter(), (len(candidates), len(rows.held_out_labels))
    scores, predicted = np.empty((*shape, rows.n_classes)), np.empty(shape, dtype=np.int64)
    for at, candidate in enumerate(candidates):
        for (train, held), places in zip(rows.folds, _places(rows), strict=True):
            fitted = with_params(estimator, candidate)
            fitted.fit(rows.X[train], rows.labels[train])
            scores[at, places] = own_scores(fitted, rows.X[held], rows.n_classes)
            predicted[at, places] = np.ravel(fitted.predict(rows.X[held]))
    return Search(scores, predicted, time.perf_counter() - started)


def _merit(search: Search, candidate: int, metric: str, rows: Rows) -> float:
    scores, predicted = search.scores[candidate], search.predicted[candidate]
    truth = rows.held_out_labels
    by_fold = [
        merit(metric, truth[fold], Predictions(predicted[fold], scores[fold]), rows.positive)
        for fold in _places(rows)
        if np.ptp(truth[fold])
    ]
    return round(sum(by_fold), 12)  # so that the order of a sum cannot decide a tie


def _places(rows: Rows) -> list[slice]:
    """Where each fold lies among the held-out rows."""
    ends = np.cumsum([len(held) for _, held in rows.folds])
    return list(map(slice, [0, *ends[:-1]], ends))
