"""The fuzzy SVM that tunes itself, by the two-step grid search of the kernel-mean paper."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from skewbench.algorithms import validation
from skewbench.algorithms.arrays import Floats
from skewbench.algorithms.capabilities import Capabilities, Settings
from skewbench.algorithms.fallback import note_fallback
from skewbench.algorithms.folds import Fold, by_matrix, inner_folds
from skewbench.algorithms.metrics import geometric_mean
from skewbench.algorithms.svm.base import BaseFuzzySVC
from skewbench.algorithms.svm.memberships import has_decay
from skewbench.algorithms.svm.one_vs_one import Path, fit_path, winners
from skewbench.algorithms.svm.training_kernel import (
    DEFAULT_MEMORY_MB,
    TrainingKernel,
    resolve_gamma,
)
from skewbench.algorithms.validation import TrainingSet

PAPER_CS = np.exp2(np.arange(1.0, 16))
PAPER_GAMMAS = np.exp2(np.arange(-15.0, 0))
PAPER_DECAYS = np.arange(1, 11) / 10
_FINE_STEPS = 2.0 ** (np.arange(-3, 4) / 4)
# A search that shares no kernel can afford only every other octave.
_COARSE = {
    "C": [2.0**power for power in range(-1, 16, 2)],
    "gamma": [2.0**power for power in range(-13, 2, 2)],
    "decay": [0.1, 0.4, 0.7, 1.0],
}
_FIXED = {"C": 1.0, "gamma": "scale", "decay": 0.5}  # as in FuzzySVC


class Grid(NamedTuple):
    C: Floats
    gamma: Floats
    decay: Floats


class FuzzySVCCV(BaseFuzzySVC):
    """`FuzzySVC` with C, gamma and the decay rate chosen by the mean G-mean of the folds `cv`.

    Ties go to the better balanced accuracy, and then to the smaller C, gamma and decay rate.
    Memberships are computed within each fold. Other parameters are as in `FuzzySVC`.

    Parameters
    ----------
    Cs, gammas, decays : sequences, or None for the paper's
        2^1 ... 2^15, 2^-15 ... 2^-1 and 0.1 ... 1.0. A gamma may be "scale".
    refine : bool
        Search again on a 7 x 7 grid of quarter octaves around the best cell.

    Attributes
    ----------
    best_params_, best_score_ : the chosen cell and its mean G-mean.
    cv_results_ : `param_C`, `param_gamma`, `param_decay` and `mean_test_score` of every cell.
    """

    def __init__(
        self,
        Cs: ArrayLike | None = None,
        gammas: ArrayLike | None = None,
        *,
        decays: ArrayLike | None = None,
        cv: Any = 5,
        refine: bool = True,
        membership: str | None = "kernel-mean",
        balance: bool = True,
        kernel: str = "rbf",
        probability: bool = False,
        tol: float = 1e-3,
        memory_mb: float = DEFAULT_MEMORY_MB,
    ) -> None:
        self.Cs = Cs
        self.gammas = gammas
        self.decays = decays
        self.cv = cv
        self.refine = refine
        self.membership = membership
        self.balance = balance
        self.kernel = kernel
        self.probability = probability
        self.tol = tol
        self.memory_mb = memory_mb

    def capabilities(self) -> Capabilities:
        axes = self._searched_axes()
        tunes_itself = self.refine or any(
            np.size(each) > 1 or each is None for each in axes.values()
        )
        return replace(
            super().capabilities(),
            tunes_itself=tunes_itself,
            takes_folds=tunes_itself or self.probability,
            with_settings=self._with_settings,
            search_space={
                name: _COARSE[name] if given is None else list(given)
                for name, given in axes.items()
            },
        )

    def _searched_axes(self) -> dict[str, Any]:
        """The values given for each setting that matters to this kernel and membership."""
        axes = {"C": self.Cs, "gamma": self.gammas, "decay": self.decays}
        matters = {"gamma": self.kernel != "precomputed", "decay": has_decay(self.membership)}
        return {name: given for name, given in axes.items() if matters.get(name, True)}

    def _with_settings(self, settings: Settings) -> Settings:
        cell = {
            name: _FIXED[name] for name, given in self._searched_axes().items() if given is None
        }
        axes = {f"{name}s": [value] for name, value in (cell | settings).items() if name in _FIXED}
        others = {name: value for name, value in settings.items() if name not in _FIXED}
        return axes | {"refine": False, "cv": []} | others

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        data = self._start_fit(X, y, sample_weight)
        searched, grid = self._searched_axes(), self._grid(data.X)
        folds, kernel = inner_folds(self.cv, data, y), self._kernel(data.X)
        if not folds and self.capabilities().tunes_itself:
            note_fallback("No row can be held out, so the SVM was tuned on its training rows.")
            folds = [Fold(data.weights > 0, data.weights > 0)]
        cells = self._search(data, kernel, grid, folds)
        if self.refine:
            C, gamma = _best(cells)[:2]
            gammas = gamma * _FINE_STEPS if "gamma" in searched else grid.gamma
            fine = self._search(data, kernel, Grid(C * _FINE_STEPS, gammas, grid.decay), folds)
            cells = np.vstack([cells, fine])

        C, gamma, decay, self.best_score_, _ = _best(cells).tolist()
        chosen = {"C": C, "gamma": gamma, "decay": decay}
        self.best_params_ = {name: chosen[name] for name in searched}
        self.cv_results_ = {
            f"param_{name}": cells[:, column]
            for column, name in enumerate(chosen)
            if name in searched
        } | {"mean_test_score": cells[:, 3]}
        self._finish_fit(data, kernel.gram(gamma), C, decay, folds)
        return self

    def _grid(self, X: Floats) -> Grid:
        gammas: Any = self.gammas
        if isinstance(gammas, list | tuple):
            gammas = [resolve_gamma(each, X) if each == "scale" else each for each in gammas]
        grid = Grid(
            _axis(self.Cs, PAPER_CS, "Cs", validation.check_positive),
            _axis(gammas, PAPER_GAMMAS, "gammas", validation.check_positive),
            _axis(self.decays, PAPER_DECAYS, "decays", validation.check_share),
        )
        return grid._replace(**dict.fromkeys(_FIXED.keys() - self._searched_axes(), np.ones(1)))

    def _search(
        self, data: TrainingSet, shared: TrainingKernel, grid: Grid, folds: list[Fold]
    ) -> Floats:
        """A row for each cell: C, gamma, decay, mean G-mean and mean balanced accuracy."""
        scores = np.zeros((*map(len, grid), 2))
        for X, its_folds in by_matrix(folds, data.X):
            kernel = shared if X is data.X else self._kernel(X)
            scores += self._summed_scores(data, X, kernel, grid, its_folds)
        cells = np.stack(np.meshgrid(*grid, indexing="ij"), axis=-1)
        means = scores.reshape(-1, 2) / (len(folds) or np.nan)
        return np.hstack([cells.reshape(-1, 3), means])

    def _summed_scores(
        self, data: TrainingSet, X: Floats, kernel: TrainingKernel, grid: Grid, folds: list[Fold]
    ) -> Floats:
        """Over folds that share a matrix, so that one kernel serves them all at each gamma."""
        n_classes = len(data.present)
        scores = np.zeros((*map(len, grid), 2))
        fills = np.zeros((len(folds), n_classes, len(data.labels)))
        judges = [_judge(data, fold.held) for fold in folds]
        for at_gamma, gamma in enumerate(grid.gamma):
            rows = self._rows(data, X, kernel.gram(gamma))
            for fold, judge, start in zip(folds, judges, fills, strict=True):
                own = replace(rows, weights=data.weights * fold.train)
                for at_decay, shares in enumerate(self._memberships(own, grid.C, [*grid.decay])):
                    weights = shares * own.weights
                    path = fit_path(
                        rows.gram, data.labels, n_classes, grid.C, weights, self.tol, start
                    )
                    scores[:, at_gamma, at_decay] += judge(path)
        return scores


def _judge(data: TrainingSet, held: np.ndarray) -> Callable[[Path], Floats]:
    """Scores a path on the held-out rows, as [C, G-mean or balanced accuracy]."""
    rows = np.flatnonzero(held)
    truth = data.labels[rows]
    shares = data.weights[rows, None] * (truth[:, None] == np.unique(truth))
    shares /= shares.sum(axis=0)

    def score(path: Path) -> Floats:
        recalls = (winners(path.ballots, rows) == truth) @ shares
        return np.column_stack([geometric_mean(recalls), recalls.mean(axis=1)])

    return score


def _best(cells: Floats) -> Floats:
    # Rounded, so that the order of a sum cannot decide a tie.
    gmean, balanced = cells[:, 3:].round(12).T
    return cells[np.lexsort((-balanced, -gmean))[0]]


def _axis(
    given: ArrayLike | None, default: Floats, name: str, check: Callable[[Any, str], None]
) -> Floats:
    if given is None:
        return default
    if np.ndim(given) != 1 or not np.size(given):
        raise ValueError(f"{name} must be a sequence of numbers, not {given!r}.")
    for value in np.asarray(given):
        check(value, f"Each of {name}")
    return np.unique(np.asarray(given, dtype=float))
