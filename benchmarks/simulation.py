"""Invented tables on which the truth is known, and real fits of quick learners on them.

Each method is the same learner on columns of its own. Methods whose columns carry the same signal
are therefore exactly as good as each other, and any claim between them is false.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.scoring import Predictions, merit
from skewbench.tasks.split.division import Divider, Pairs

_FOLDS, _GROUP_ROWS, _FRESH_ROWS = 5, 5, 1500

# From training rows [method, row, column], their labels and test rows, to decisions [method, row].
Learner = Callable[[Floats, Ints, Floats], Floats]


def centroid(train: Floats, labels: Ints, test: Floats) -> Floats:
    common, rare = (train[:, labels == label].mean(axis=1, keepdims=True) for label in (0, 1))
    return ((test - (common + rare) / 2) * (rare - common)).sum(axis=2)


def neighbour(train: Floats, labels: Ints, test: Floats) -> Floats:
    """One nearest neighbour, after keeping as many common rows as there are rare ones."""
    rare = np.flatnonzero(labels)
    common = np.flatnonzero(labels == 0)[: len(rare)]
    return np.array(
        [
            cdist(rows, known[common]).min(axis=1) - cdist(rows, known[rare]).min(axis=1)
            for known, rows in zip(train, test, strict=True)
        ]
    )


def stump(train: Floats, labels: Ints, test: Floats) -> Floats:
    """The one cut of one column with the best balanced accuracy."""
    order = train.argsort(axis=1)
    weights = np.where(labels, -1 / labels.sum(), 1 / (1 - labels).sum())
    gains = weights[order].cumsum(axis=1).reshape(len(train), -1)
    methods, best = np.arange(len(train)), np.abs(gains).argmax(axis=1)
    place, column = np.divmod(best, train.shape[2])
    cut = train[methods, order[methods, place, column], column]
    is_above = test[methods, :, column] >= cut[:, None]
    return np.where(is_above, 1.0, -1.0) * np.sign(gains[methods, best])[:, None]


@dataclass(frozen=True)
class Scenario:
    signals: tuple[float, ...]  # for each method, the distance between the classes' centres
    rare: int = 30
    splits: int = 10
    learner: Learner = centroid
    metric: str = "mauc"
    holdout: bool = False  # or else repeats of 5 folds
    grouped: bool = False  # groups of 5 rows share their class and half of their noise
    columns: int = 3  # for each method
    common: int = 300
    datasets: int = 1

    @property
    def units(self) -> list[int]:
        size = _GROUP_ROWS if self.grouped else 1
        return [self.common // size, self.rare // size]


class Rows(NamedTuple):
    values: Floats  # [method, row, column]
    labels: Ints
    groups: Ints | None


def draw_rows(scenario: Scenario, units: list[int], rng: np.random.Generator) -> Rows:
    labels, groups = rng.permutation(np.repeat([0, 1], units)), None
    values = rng.normal(size=(len(scenario.signals), len(labels), scenario.columns))
    if scenario.grouped:
        groups = np.arange(len(labels)).repeat(_GROUP_ROWS)
        labels, values = labels[groups], values[:, groups]
        values = (values + rng.normal(size=values.shape)) / np.sqrt(2)
    shifts = np.outer(scenario.signals, labels) / np.sqrt(scenario.columns)
    return Rows(values + shifts[:, :, None], labels, groups)


def split_scores(scenario: Scenario, rows: Rows, rng: np.random.Generator) -> Floats:
    """[split, method], without the splits that a run would not score."""
    divider, everything = Divider(rows.labels, rows.groups), np.arange(len(rows.labels))
    pairs: Pairs = []
    while len(pairs) < scenario.splits:
        if scenario.holdout:
            pairs += divider.holdout(everything, 1 / _FOLDS, rng)
        else:
            pairs += divider.folds(everything, _FOLDS, rng)
    values, labels = rows.values, rows.labels
    return np.array(
        [
            _scores(scenario, values[:, train], labels[train], values[:, test], labels[test])
            for train, test in pairs[: scenario.splits]
            if np.ptp(labels[train]) and np.ptp(labels[test])
        ]
    )


def fresh_score(scenario: Scenario, rows: Rows, method: int, rng: np.random.Generator) -> float:
    """Of one method, fitted on all the rows, on a large new sample."""
    alone = replace(scenario, signals=(scenario.signals[method],), grouped=False)
    fresh = draw_rows(alone, [_FRESH_ROWS] * 2, rng)
    return _scores(alone, rows.values[[method]], rows.labels, fresh.values, fresh.labels)[0]


def _scores(
    scenario: Scenario, train: Floats, labels: Ints, test: Floats, truth: Ints
) -> list[float]:
    decisions = scenario.learner(train, labels, test)
    columns = np.stack([-decisions, decisions], axis=2)
    return [
        merit(scenario.metric, truth, Predictions(predicted, each), 1)
        for predicted, each in zip((decisions > 0).astype(int), columns, strict=True)
    ]
