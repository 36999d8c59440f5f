"""The fuzzy SVM that tunes itself, by the two-step grid search of the kernel-mean paper."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist

from skewbench.algorithms import validation
from skewbench.algorithms.arrays import Floats
from skewbench.algorithms.capabilities import Capabilities, Settings
from skewbench.algorithms.fallback import note_fallback
from skewbench.algorithms.folds import Fold
from skewbench.algorithms.svm.base import BaseFuzzySVC
from skewbench.algorithms.svm.grid import Grid, GridScorer, ranking
from skewbench.algorithms.svm.memberships import has_decay
from skewbench.algorithms.svm.sample import SEARCH_JUDGED, SEARCH_SOLVED, Sample
from skewbench.algorithms.svm.training_kernel import (
    DEFAULT_MEMORY_MB,
    resolve_gamma,
)
from skewbench.algorithms.threads import plain_interrupts, thread_count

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


class FuzzySVCCV(BaseFuzzySVC):
    """`FuzzySVC` with C, gamma and the decay rate chosen by the mean G-mean of the folds `cv`.

    Ties go to the better balanced accuracy, and then to the smaller C, gamma and decay rate.
    The twelve or more best cells are solved to `tol`, and the rest of a large grid to 200 times
    that, unless a fold holds out three rows of a class or fewer.
    Memberships are computed within each fold. Other parameters are as in `FuzzySVC`.

    Parameters
    ----------
    Cs, gammas, decays : sequences, or None for the paper's
        2^1 ... 2^15, 2^-15 ... 2^-1 and 0.1 ... 1.0. A gamma may be "scale".
    refine : bool
        Search again on a 7 x 7 grid of quarter octaves around the best cell.
    solver : "auto", "exact" or "sampled"
        As in `FuzzySVC`, and the search then fits 2,000 rows and judges on 8,000.
    n_jobs : int or None
        Threads for the search's folds, which share the memory budget, and for predicting.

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
        solver: str = "auto",
        n_jobs: int | None = None,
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
        self.solver = solver
        self.n_jobs = n_jobs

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

    def _needs_folds(self) -> bool:
        return True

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

    @plain_interrupts()
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        whole = self._start_fit(X, y, sample_weight)
        searched, grid = self._searched_axes(), self._grid(whole.data.X)
        final = self._final_sample(whole)
        if not final.folds and self.capabilities().tunes_itself:
            note_fallback("No row can be held out, so the SVM was tuned on its training rows.")
            every = final.data.weights > 0
            final = replace(final, folds=[Fold(every, every)])
        if len(grid.gamma) > 1:
            _check_scale(final.data.X, self.kernel, grid)
        scorer = self._scorer(final)
        cells = scorer.cells(grid)
        if self.refine:
            C, gamma = _best(cells)[:2]
            gammas = gamma * _FINE_STEPS if "gamma" in searched else grid.gamma
            cells = np.vstack([cells, scorer.cells(Grid(C * _FINE_STEPS, gammas, grid.decay))])

        C, gamma, decay, self.best_score_, _ = _best(cells).tolist()
        chosen = {"C": C, "gamma": gamma, "decay": decay}
        self.best_params_ = {name: chosen[name] for name in searched}
        self.cv_results_ = {
            f"param_{name}": cells[:, column]
            for column, name in enumerate(chosen)
            if name in searched
        } | {"mean_test_score": cells[:, 3]}
        self._finish_fit(final, C, gamma, decay)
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

    def _scorer(self, final: Sample) -> GridScorer:
        judged = final.thinned(self._limit(SEARCH_JUDGED))
        solved = judged.subset(self._limit(SEARCH_SOLVED))
        if len(solved.rows) < len(final.data.labels) and self.capabilities().tunes_itself:
            self._note_sample("tuned", SEARCH_SOLVED)
        settings = self.balance, self.kernel, self.tol, self.memory_mb, thread_count(self.n_jobs)
        return GridScorer(judged, solved, self._memberships, *settings)


def _check_scale(X: Floats, kernel: str, grid: Grid) -> None:
    """Warn if at every gamma the kernel takes all rows for strangers, or all for one."""
    few = X[:: 1 + len(X) // 64]
    differ = pdist(few, "chebyshev") > 0
    if not differ.any():
        return
    distances = pdist(few, "sqeuclidean" if kernel == "rbf" else "cityblock")
    near, far = np.quantile(distances[differ], [0.1, 0.9])
    if grid.gamma[0] * near > 10 or grid.gamma[-1] * far < 1e-3:
        note_fallback(
            "The grid of gammas does not suit the scale of the features, so the SVM may be no "
            "better than chance. Standardise the features, or give other gammas."
        )


def _best(cells: Floats) -> Floats:
    return cells[ranking(cells)[0]]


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
