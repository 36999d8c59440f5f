"""Scoring the cells of a grid of C, gamma and decay rate on held-out rows.

A loose tolerance ranks the cells almost as the exact one does. So all are solved loosely, and
then the contenders exactly, until the best of all is one of those.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.folds import Fold, by_matrix
from skewbench.algorithms.metrics import geometric_mean
from skewbench.algorithms.svm.kernels import centre_of, lift
from skewbench.algorithms.svm.machine import Machine, machine_labels
from skewbench.algorithms.svm.memberships import MembershipInputs, class_costs
from skewbench.algorithms.svm.one_vs_one import Path, fit_path, winners
from skewbench.algorithms.svm.sample import Sample, Subset
from skewbench.algorithms.svm.training_kernel import TrainingKernel
from skewbench.algorithms.threads import in_threads, new_stop_flag

_LOOSENESS = 200  # times the tolerance
_CONTENDERS = 12
_FEW_CELLS = 60  # solving so few twice would save nothing
# With no more of a class in a fold, one row on the boundary can take that fold's G-mean to 0.
_FEW_HELD_OUT = 3
# In single precision, a decision's rounding is up to about this share of the largest bound.
_SINGLE_ROUNDING = 2e-6
_SINGLE_GAMMAS = 1e-20, 1e20  # beyond these, the squares of features that suit them do not fit


class Grid(NamedTuple):
    C: Floats
    gamma: Floats
    decay: Floats


def ranking(cells: Floats) -> Ints:
    """Best first, by the last two columns: G-mean, then balanced accuracy. Ties keep order."""
    # Rounded, so that the order of a sum cannot decide a tie.
    gmean, balanced = cells[:, -2:].round(12).T
    return np.lexsort((-balanced, -gmean))


@dataclass
class GridScorer:
    """Fits each fold's training rows among `solved`, and judges on all the fold's held-out rows.

    Judging costs little, and on few rows it would be most of the noise in the choice.
    """

    sample: Sample
    solved: Subset
    memberships: Callable[[MembershipInputs, Floats, Sequence[float]], Iterator[Floats]]
    balance: bool
    kernel: str
    tol: float
    memory_mb: float
    n_threads: int

    def cells(self, grid: Grid) -> Floats:
        """A row for each cell: C, gamma, decay, mean G-mean, mean balanced accuracy."""
        cells = np.stack(np.meshgrid(*grid, indexing="ij"), axis=-1).reshape(-1, 3)
        every = np.ones(len(cells), dtype=bool)
        is_exact = every & (len(cells) <= _FEW_CELLS or self._has_few_held_out())
        scores = self._means(grid, every, self.tol * (1 if is_exact.all() else _LOOSENESS))
        while not is_exact[(order := ranking(scores))[0]]:
            wanted = np.zeros_like(every)
            wanted[order[~is_exact[order]][: max(_CONTENDERS, is_exact.sum())]] = True
            scores[wanted] = self._means(grid, wanted, self.tol)[wanted]
            is_exact |= wanted
        return np.hstack([cells, scores])

    def _has_few_held_out(self) -> bool:
        labels = self.sample.data.labels
        counts = (np.unique_counts(labels[fold.held]).counts for fold in self.sample.folds)
        return any(each.min() <= _FEW_HELD_OUT for each in counts)

    def _means(self, grid: Grid, wanted: np.ndarray, tol: float) -> Floats:
        """[cell, G-mean or balanced accuracy] over the folds, for the cells that are `wanted`."""
        folds = [each for each in self.sample.folds if each.train[self.solved.rows].any()]
        n_threads, stop = min(self.n_threads, len(folds)), new_stop_flag()
        wanted, precision = wanted.reshape(*map(len, grid)), self._precision(grid, tol)

        def summed(own_folds: list[Fold]) -> Floats:
            scores = np.zeros((*wanted.shape, 2))
            for X, its_folds in by_matrix(own_folds, self.sample.data.X):
                own, budget = self.solved.of(X), self.memory_mb / n_threads
                kernel = TrainingKernel(own, self.kernel, budget, stop, precision)
                scores += self._sums(X, kernel, grid, wanted, its_folds, tol)
            return scores

        calls = [partial(summed, folds[first::n_threads]) for first in range(n_threads)]
        sums = sum(in_threads(calls, n_threads, stop), np.zeros((*wanted.shape, 2)))
        return sums.reshape(-1, 2) / (len(folds) or np.nan)

    def _precision(self, grid: Grid, tol: float) -> Any:
        """Single for a loose solve, if its rounding is within that tolerance."""
        labels, weights = self.solved.of(self.sample.data.labels), self.solved.weights
        heaviest = (weights * class_costs(labels, weights, self.balance)).max() * self.solved.share
        is_mild = _SINGLE_ROUNDING * grid.C[-1] * heaviest <= tol
        fits = _SINGLE_GAMMAS[0] <= grid.gamma[0] and grid.gamma[-1] <= _SINGLE_GAMMAS[1]
        is_single = tol > self.tol and is_mild and fits and self.kernel != "precomputed"
        return np.float32 if is_single else np.float64

    def _sums(
        self,
        X: Floats,
        kernel: TrainingKernel,
        grid: Grid,
        wanted: np.ndarray,
        folds: list[Fold],
        tol: float,
    ) -> Floats:
        """Over folds that share a matrix, so that one kernel serves them all at each gamma."""
        data, solved, scores = self.sample.data, self.solved, np.zeros((*wanted.shape, 2))
        own, labels, n_classes = solved.of(X), solved.of(data.labels), len(data.present)
        fills = np.zeros((len(folds), n_classes, len(labels)))
        judges = [_judge(data.labels[fold.held], data.weights[fold.held]) for fold in folds]
        for at_gamma in np.flatnonzero(wanted.any(axis=(0, 2))):
            gram = kernel.gram(grid.gamma[at_gamma])
            at_Cs, at_decays = (np.flatnonzero(wanted[:, at_gamma].any(axis=n)) for n in (1, 0))
            Cs, decays = grid.C[at_Cs] * solved.share, grid.decay[at_decays].tolist()
            for fold, judge, start in zip(folds, judges, fills, strict=True):
                weights, held = solved.weights * solved.of(fold.train), np.flatnonzero(fold.held)
                rows = MembershipInputs(own, gram, labels, n_classes, weights, tol)
                for at, shares in zip(at_decays, self.memberships(rows, Cs, decays), strict=True):
                    path = fit_path(gram, labels, n_classes, Cs, shares * weights, tol, start)
                    scores[at_Cs, at_gamma, at] += judge(self._predicted(path, rows, X, held))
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
        gram = rows.gram
        points = lift(X[held], centre_of(rows.X), 1.0, gram.points.dtype)
        return machine_labels(machines, gram.kind, gram.gamma, gram.points[used], points)


def _judge(truth: Ints, weights: Floats) -> Callable[[Ints], Floats]:
    """Scores labels given as [C, row], as [C, G-mean or balanced accuracy]."""
    shares = weights[:, None] * (truth[:, None] == np.unique(truth))
    shares /= shares.sum(axis=0)

    def score(predicted: Ints) -> Floats:
        recalls = (predicted == truth) @ shares
        return np.column_stack([geometric_mean(recalls), recalls.mean(axis=1)])

    return score
