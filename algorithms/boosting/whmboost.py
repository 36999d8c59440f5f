"""WHMBoost: boosting that resamples each round and draws an SVM or a tree at random."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skewbench.algorithms import validation
from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.boosting.base import BaseResamplingBooster, Strategy, TwoClassesOnly
from skewbench.algorithms.boosting.learners import Learner, SVMLearner, TreeLearner
from skewbench.algorithms.boosting.loop import ChooseLearner
from skewbench.algorithms.boosting.sampled_learner import (
    NEIGHBOURHOOD_ROWS,
    SVM_ROWS,
    TREE_ROWS,
    SampledSVMLearner,
    SampledTreeLearner,
)
from skewbench.algorithms.boosting.svm_space import SVMSpace
from skewbench.algorithms.capabilities import Settings
from skewbench.algorithms.sampling import sizes as plans
from skewbench.algorithms.sampling.thinning import resolve_solver
from skewbench.algorithms.svm.training_kernel import DEFAULT_MEMORY_MB, resolve_gamma
from skewbench.algorithms.threads import thread_count

_SAMPLED = (
    f"The table is large, so a round's SVM was fitted on at most about {SVM_ROWS:,} of its rows "
    f"and its tree on {TREE_ROWS:,}, drawn by weight and with the largest classes cut first."
)


class _BaseWHMBoost(BaseResamplingBooster):
    svm_share: float | Sequence[float]
    C: float
    gamma: float | str
    memory_mb: float
    solver: str = "auto"

    @abstractmethod
    def _plan(self, sizes: Ints, rng: np.random.Generator) -> Ints: ...

    def _with_settings(self, settings: Settings) -> Settings:
        middle = {"svm_share": float(np.median(self.svm_share))} if np.ndim(self.svm_share) else {}
        return super()._with_settings(middle | settings)

    def _strategy(self, X: Floats, labels: Ints, training: np.ndarray) -> Strategy:
        shares = np.atleast_1d(self.svm_share).tolist()
        if len(shares) != 1 and (self.selection is None or not shares):
            raise ValueError("svm_share must be one number, or several with a `selection`.")
        for share in shares:
            validation.check_share(share, "svm_share")
        validation.check_positive(self.C, "C")
        validation.check_positive(self.memory_mb, "memory_mb")
        validation.check_gamma(self.gamma)
        n_threads, rows = thread_count(self.n_jobs), X if training.all() else X[training]
        space = SVMSpace.around(rows, resolve_gamma(self.gamma, rows), self.C)
        self.solver_ = resolve_solver(self.solver, len(rows))
        is_exact = self.solver_ == "exact"
        self.notes_ = [] if is_exact or len(rows) <= SVM_ROWS else [_SAMPLED]
        of_svm = X, space, int(labels.max()) + 1, self.C, self.memory_mb
        svm: Learner = SVMLearner(*of_svm) if is_exact else SampledSVMLearner(*of_svm, n_threads)
        tree: Learner = (
            TreeLearner(X, self.max_depth)
            if is_exact
            else SampledTreeLearner(X, self.max_depth, n_threads)
        )

        def at_random(share: float) -> ChooseLearner:
            return lambda number, rng: svm if rng.random() < share else tree

        variants = [({"svm_share": share}, at_random(share)) for share in shares]
        neighbourhood = None if is_exact else NEIGHBOURHOOD_ROWS
        return Strategy(self._plan, variants, space, neighbourhood=neighbourhood)


class WHMBoostClassifier(_BaseWHMBoost):
    """Multi-class WHMBoost.

    Each round rebalances the classes toward their average size, fits an SVM or a tree, and gets
    SAMME's vote log((1 - e) / e) + log(classes - 1) for its weighted error e.

    Parameters
    ----------
    n_estimators : int
    svm_share : float, or a sequence to select among
        The chance that a round's learner is the SVM.
    max_depth : int or None
        Of the trees.
    C, gamma : of the Gaussian SVMs.
    selection : the name of a metric, or None
        Choose the number of rounds and the SVM share on validation rows (WHMBoostA, WHMBoostM).
    cv : int, splitter or iterable of splits
        Its first fold gives the validation rows.
    k_neighbors, categorical_features : as in `AverageSizeBalancer`.
    memory_mb : float
        The SVMs' memory budget.
    solver : "auto", "exact" or "sampled"
        "sampled" fits each round's learner on a sample of that round's rows, drawn by weight, and
        still reweighs every row. "auto" does so past 10,000 training rows.
    n_jobs : int or None
        Threads for predicting, and for a sampled fit. They do not change the model.
    random_state : int, RandomState or None

    Attributes
    ----------
    estimator_errors_, estimator_weights_ : each round's error and vote.
    solver_ : "exact" or "sampled".
    best_params_ : with a selection, what it chose.
    validation_scores_ : the criterion's name to its [share, round] scores, higher being better.
        Given `X_val`, also those of MAUC, MMCC, MCC and G-mean.

    Examples
    --------
    >>> X, y = [[row] for row in range(30)], [0] * 22 + [1] * 8
    >>> WHMBoostClassifier(random_state=0).fit(X, y).predict([[2], [28]]).tolist()
    [0, 1]
    """

    def __init__(
        self,
        n_estimators: int = 50,
        *,
        svm_share: float | Sequence[float] = 0.5,
        max_depth: int | None = 5,
        C: float = 1.0,
        gamma: float | str = "scale",
        selection: str | None = None,
        cv: Any = 5,
        k_neighbors: int = 5,
        categorical_features: ArrayLike | None = None,
        memory_mb: float = DEFAULT_MEMORY_MB,
        solver: str = "auto",
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.svm_share = svm_share
        self.max_depth = max_depth
        self.C = C
        self.gamma = gamma
        self.selection = selection
        self.cv = cv
        self.k_neighbors = k_neighbors
        self.categorical_features = categorical_features
        self.memory_mb = memory_mb
        self.solver = solver
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _plan(self, sizes: Ints, rng: np.random.Generator) -> Ints:
        return plans.toward_average(sizes, rng)


class BinaryWHMBoostClassifier(TwoClassesOnly, _BaseWHMBoost):
    """WHMBoost for two classes, which also draws each round's sampler at random.

    Other parameters are as in `WHMBoostClassifier`; for two classes "mauc" is the AUC.

    Parameters
    ----------
    undersample_share, balance_share : float
        The chances of random under-sampling and of adjustable random balance. If they sum to
        less than 1, the other rounds take the rows as they are.
    ratio : float
        As in `AdjustableRandomBalancer`.
    """

    def __init__(
        self,
        n_estimators: int = 50,
        *,
        svm_share: float | Sequence[float] = 0.5,
        undersample_share: float = 0.5,
        balance_share: float = 0.5,
        ratio: float = 0.5,
        max_depth: int | None = 5,
        C: float = 1.0,
        gamma: float | str = "scale",
        selection: str | None = "mauc",
        cv: Any = 5,
        k_neighbors: int = 5,
        categorical_features: ArrayLike | None = None,
        memory_mb: float = DEFAULT_MEMORY_MB,
        solver: str = "auto",
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.svm_share = svm_share
        self.undersample_share = undersample_share
        self.balance_share = balance_share
        self.ratio = ratio
        self.max_depth = max_depth
        self.C = C
        self.gamma = gamma
        self.selection = selection
        self.cv = cv
        self.k_neighbors = k_neighbors
        self.categorical_features = categorical_features
        self.memory_mb = memory_mb
        self.solver = solver
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _check_parameters(self) -> None:
        super()._check_parameters()
        for name in ("undersample_share", "balance_share", "ratio"):
            validation.check_share(getattr(self, name), name)
        resampled = round(self.undersample_share + self.balance_share, 12)
        validation.check_share(resampled, "undersample_share + balance_share")

    def _plan(self, sizes: Ints, rng: np.random.Generator) -> Ints:
        draw = rng.random()
        if draw < self.undersample_share:
            return plans.down_to_smallest(sizes, rng)
        if draw < self.undersample_share + self.balance_share:
            return plans.adjustable_random_balance(sizes, rng, self.ratio)
        return sizes
