"""Scoring the cells of a grid of C, gamma and decay rate on held-out rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.folds import Fold, by_matrix
from skewbench.algorithms.metrics import geometric_mean
from skewbench.algorithms.svm.machine import Machine, kernel_blocks, labels_from
from skewbench.algorithms.svm.memberships import MembershipInputs
from skewbench.algorithms.svm.one_vs_one import Path, fit_path, winners
from skewbench.algorithms.svm.sample import Sample, Subset
from skewbench.algorithms.svm.training_kernel import TrainingKernel
from skewbench.algorithms.threads import in_threads, new_stop_flag


class Grid(NamedTuple):
    C: Floats
    gamma: Floats
    decay: Floats


@dataclass
class GridScorer:
    """Fits each fold's training rows among `solved`, and judges on all the fold's held-out rows.

    Judging costs little, and on few rows it would be most of the noise in the choice.
    """

    sample: Sample
    solved: Subset
    memberships: Callable[[MembershipInputs, Floats, Sequence[float]], Iterator[Floats]]
    kernel: str
    tol: float
    memory_mb: float
    n_threads: int

    def cells(self, grid: Grid) -> Floats:
        """A row for each cell: C, gamma, decay, mean G-mean and mean balanced accuracy."""
        folds = [each for each in self.sample.folds if each.train[self.solved.rows].any()]
        n_threads, stop = min(self.n_threads, len(folds)), new_stop_flag()

        def summed(own_folds: list[Fold]) -> Floats:
            scores = np.zeros((*map(len, grid), 2))
            for X, its_folds in by_matrix(own_folds, self.sample.data.X):
                own = self.solved.of(X)
                kernel = TrainingKernel(own, self.kernel, self.memory_mb / n_threads, stop)
                scores += self._summed_scores(X, kernel, grid, its_folds)
            return scores

        calls = [partial(summed, folds[first::n_threads]) for first in range(n_threads)]
        scores = sum(in_threads(calls, n_threads, stop), np.zeros((*map(len, grid), 2)))
        cells = np.stack(np.meshgrid(*grid, indexing="ij"), axis=-1)
        means = scores.reshape(-1, 2) / (len(folds) or np.nan)
        return np.hstack([cells.reshape(-1, 3), means])

    def _summed_scores(
        self, X: Floats, kernel: TrainingKernel, grid: Grid, folds: list[Fold]
    ) -> Floats:
        """Over folds that share a matrix, so that one kernel serves them all at each gamma."""
        data, solved = self.sample.data, self.solved
        own, labels, n_classes = solved.of(X), solved.of(data.labels), len(data.present)
        Cs, scores = grid.C * solved.share, np.zeros((*map(len, grid), 2))
        fills = np.zeros((len(folds), n_classes, len(labels)))
        judges = [_judge(data.labels[fold.held], data.weights[fold.held]) for fold in folds]
        for at_gamma, gamma in enumerate(grid.gamma):
            gram = kernel.gram(gamma)
            for fold, judge, start in zip(folds, judges, fills, strict=True):
                weights, held = solved.weights * solved.of(fold.train), np.flatnonzero(fold.held)
                rows = MembershipInputs(own, gram, labels, n_classes, weights, self.tol)
                for at_decay, shares in enumerate(self.memberships(rows, Cs, [*grid.decay])):
                    path = fit_path(gram, labels, n_classes, Cs, shares * weights, self.tol, start)
                    scores[:, at_gamma, at_decay] += judge(self._predicted(path, rows, X, held))
        return scores

    def _predicted(self, path: Path, rows: MembershipInputs, X: Floats, held: Ints) -> Ints:
        """[C, held-out row]. The solver has already voted on the rows of its own kernel."""
        if len(rows.X) == len(X):
            return winners(path.ballots, held)
        used = np.flatnonzero(path.coefs.any(axis=(0, 1)))
        machines = [
            Machine.from_coefs(coefs.take(used, axis=1), intercepts, rows.labels[used])
            for coefs, intercepts in zip(path.coefs, path.intercepts, strict=True)
        ]
        blocks = kernel_blocks(self.kernel, rows.gram.gamma, rows.X[used], X[held])
        return labels_from(machines, blocks)


def _judge(truth: Ints, weights: Floats) -> Callable[[Ints], Floats]:
    """Scores labels given as [C, row], as [C, G-mean or balanced accuracy]."""
    shares = weights[:, None] * (truth[:, None] == np.unique(truth))
    shares /= shares.sum(axis=0)

    def score(predicted: Ints) -> Floats:
        recalls = (predicted == truth) @ shares
        return np.column_stack([geometric_mean(recalls), recalls.mean(axis=1)])

    return score
