"""Gradient boosting on the log loss, in which one tree a round serves all classes.

Two classes have one output, the second's log odds. More have an output each.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import log_softmax

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.auto.bins import binned
from skewbench.algorithms.auto.newton_tree import Growth, Nodes, add_leaves, grow
from skewbench.algorithms.compiled import compiled

_ROW_SHARE = 0.5  # at most, in a round
_ONE_ROOT = np.zeros(1, np.int64)


class Validation(NamedTuple):
    """A fold's training rows, and its held-out ones."""

    X: Floats
    labels: Ints
    X_held: Floats
    labels_held: Ints


@dataclass
class Booster:
    growth: Growth
    learning_rate: float
    n_rounds: int
    seed: int
    nodes: Any = None
    roots: Any = None

    def stop_early(self, folds: list[Validation], n_classes: int) -> Floats:
        """Cut `n_rounds` to suit all folds together, and give their held-out probabilities."""
        rng = np.random.default_rng(self.seed)
        runs = [_Run(self, fold.X, fold.labels, n_classes, rng) for fold in folds]
        truth = np.concatenate([fold.labels_held for fold in folds])
        scores = np.zeros((len(truth), runs[0].scores.shape[1]))
        by_fold = np.split(scores, np.cumsum([len(fold.X_held) for fold in folds[:-1]]))
        least, best_round, best_scores = np.inf, 0, scores
        for done in range(1, self.n_rounds + 1):
            for run, fold, own in zip(runs, folds, by_fold, strict=True):
                add_leaves(run.next_tree(), _ONE_ROOT, fold.X_held, own)
            if (loss := runs[0].loss(scores, truth)) < least * (1 - 1e-4):
                least, best_round, best_scores = loss, done, scores.copy()
            if done > 1.1 * best_round + 25:
                break
        self.n_rounds = int(1.1 * best_round) + 1  # all rows bear a few more than a fold's do
        return np.exp(_log_probabilities(best_scores))

    def fit(self, X: Floats, labels: Ints) -> Self:
        run = _Run(self, X, labels, int(labels.max()) + 1, np.random.default_rng(self.seed))
        trees = [run.next_tree() for _ in range(self.n_rounds)]
        self.nodes = Nodes(*(np.concatenate(field) for field in zip(*trees, strict=True)))
        self.roots = np.cumsum([0, *(len(tree.jumps) for tree in trees[:-1])])
        return self

    def predict_proba(self, X: Floats) -> Floats:
        """The trees hold what a row adds to the classes' shares, so alone they are balanced."""
        scores = np.zeros((len(X), self.nodes.values.shape[1]))
        add_leaves(self.nodes, self.roots, X, scores)
        return np.exp(_log_probabilities(scores))


class _Run:
    """The state of boosting on one set of rows."""

    def __init__(
        self, booster: Booster, X: Floats, labels: Ints, n_classes: int, rng: np.random.Generator
    ) -> None:
        self.booster, self.X, self.labels, self.rng = booster, X, labels, rng
        sizes = np.bincount(labels, minlength=n_classes) + 0.5
        self.bins = binned(X, 1 / sizes[labels], int(np.clip(2 * np.sqrt(len(X)), 32, 256)))
        # Halfway to balance: full balance would make much of a rare class's noise.
        self.class_weights = sizes.sum() / np.sqrt(sizes) / np.sqrt(sizes).sum()
        shares = np.log(sizes * self.class_weights)
        self.start = shares[1:] - shares[0] if n_classes == 2 else shares - shares.max()
        self.scores = np.tile(self.start, (len(X), 1))
        self.derivatives = np.empty((len(self.start), len(X), 2))

    def next_tree(self) -> Nodes:
        sizes = _differentiate(self.scores, self.labels, self.class_weights, self.derivatives)
        rows = _sample(self.derivatives, sizes, _ROW_SHARE / sizes.mean(), self.rng)
        tree = grow(self.bins, rows, self.derivatives, self.booster.growth, self.rng)
        tree.values[:] *= self.booster.learning_rate
        add_leaves(tree, _ONE_ROOT, self.X, self.scores)
        return tree

    def loss(self, scores: Floats, truth: Ints) -> float:
        of_truth = _log_probabilities(scores + self.start)[np.arange(len(truth)), truth]
        return float(-of_truth @ self.class_weights[truth])


def _log_probabilities(scores: Floats) -> Floats:
    by_class = np.vstack([np.zeros(len(scores)), scores.T]) if scores.shape[1] == 1 else scores.T
    return log_softmax(np.ascontiguousarray(by_class), axis=0).T  # far quicker than along rows


@compiled
def _differentiate(
    scores: Floats, labels: Ints, class_weights: Floats, derivatives: Floats
) -> Floats:
    """Fill `derivatives`, and give the size of each row's."""
    n_outputs, sizes = scores.shape[1], np.empty(len(labels))
    first_class, odds = len(class_weights) - n_outputs, np.empty(n_outputs)
    for row, label in enumerate(labels):
        total, squares = float(first_class), 0.0  # a class without an output has odds of 1
        for output in range(n_outputs):
            odds[output] = np.exp(scores[row, output])
            total += odds[output]
        for output in range(n_outputs):
            chance = odds[output] / total
            gradient = class_weights[label] * ((label == first_class + output) - chance)
            curvature = class_weights[label] * chance * (1 - chance)
            derivatives[output, row, 0], derivatives[output, row, 1] = gradient, curvature
            squares += gradient * gradient + curvature * curvature
        sizes[row] = np.sqrt(squares)
    return sizes


@compiled
def _sample(derivatives: Floats, sizes: Floats, scale: float, rng: np.random.Generator) -> Ints:
    """Rows drawn in proportion to their size, and scaled up so that sums stay unbiased.

    Most rows of a common class are soon fitted well, and so cost a tree nothing.
    """
    rows, count = np.empty(len(sizes), np.int64), 0
    for row, size in enumerate(sizes):
        chance = min(scale * size, 1.0)
        if rng.random() < chance:
            rows[count], count = row, count + 1
            for output in range(len(derivatives)):
                derivatives[output, row, 0] /= chance
                derivatives[output, row, 1] /= chance
    return rows[:count]
