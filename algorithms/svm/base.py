"""What the fixed and the self-tuning fuzzy SVM share: the final fit, and prediction."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from skewbench.algorithms import validation
from skewbench.algorithms.arrays import Floats
from skewbench.algorithms.capabilities import Capabilities
from skewbench.algorithms.folds import Fold, by_matrix
from skewbench.algorithms.svm.calibration import couple, fit_pair_sigmoids
from skewbench.algorithms.svm.gram import Gram
from skewbench.algorithms.svm.kernels import KINDS
from skewbench.algorithms.svm.machine import Machine, kernel_blocks
from skewbench.algorithms.svm.memberships import MEMBERSHIPS, MembershipInputs
from skewbench.algorithms.svm.one_vs_one import Path, class_scores, fit_path
from skewbench.algorithms.svm.training_kernel import TrainingKernel
from skewbench.algorithms.validation import TrainingSet


class BaseFuzzySVC(ClassifierMixin, BaseEstimator):
    kernel: str
    membership: str | None
    balance: bool
    probability: bool
    cv: Any
    tol: float
    memory_mb: float

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    def capabilities(self) -> Capabilities:
        return Capabilities(
            takes_folds=self.probability,
            takes_reencoded_folds=True,
            calibrates_itself=self.probability,
        )

    def _start_fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> TrainingSet:
        validation.check_choice(self.kernel, "kernel", KINDS)
        validation.check_choice(self.membership, "membership", MEMBERSHIPS)
        validation.check_positive(self.tol, "tol")
        validation.check_positive(self.memory_mb, "memory_mb")
        data = validation.training_set(self, X, y, sample_weight)
        self.classes_, self.fitted_classes_ = data.classes, data.present
        self.membership_seconds_ = 0.0
        return data

    def _kernel(self, X: Floats) -> TrainingKernel:
        return TrainingKernel(X, self.kernel, self.memory_mb)

    def _rows(self, data: TrainingSet, X: Floats, gram: Gram) -> MembershipInputs:
        return MembershipInputs(X, gram, data.labels, len(data.present), data.weights, self.tol)

    def _memberships(
        self, rows: MembershipInputs, Cs: Floats, decays: Sequence[float]
    ) -> Iterator[Floats]:
        """The memberships for each decay rate, with the time that they take put on record."""
        started = time.process_time()
        for memberships in rows.memberships(self.membership, self.balance, Cs, decays):
            self.membership_seconds_ += time.process_time() - started
            yield memberships
            started = time.process_time()

    def _finish_fit(
        self, data: TrainingSet, gram: Gram, C: float, decay: float, folds: list[Fold]
    ) -> None:
        whole, Cs = self._rows(data, data.X, gram), np.array([float(C)])
        fills = np.zeros((whole.n_classes, len(data.labels)))

        def fit(rows: MembershipInputs, start: Floats) -> tuple[Floats, Path]:
            (memberships,) = self._memberships(rows, Cs, [decay])
            bounds = memberships * rows.weights
            path = fit_path(rows.gram, data.labels, rows.n_classes, Cs, bounds, self.tol, start)
            return memberships.ravel(), path

        memberships, path = fit(whole, fills)
        self.memberships_ = np.zeros(len(data.kept))
        self.memberships_[data.kept] = memberships
        self.gamma_ = gram.gamma
        machine = Machine.from_path(path, data.labels)
        self.support_ = np.flatnonzero(data.kept)[machine.support]
        precomputed = self.kernel == "precomputed"
        self.support_vectors_ = np.empty((0, 0)) if precomputed else data.X[machine.support]
        self.machine_ = replace(machine, support=np.arange(len(machine.support)))
        if self.probability:
            margins, weights = np.zeros_like(fills), np.zeros(len(data.labels))
            for X, its_folds in by_matrix(folds, data.X):
                rows = self._rows(
                    data, X, gram if X is data.X else self._kernel(X).gram(gram.gamma)
                )
                for fold in its_folds:
                    _, path = fit(replace(rows, weights=data.weights * fold.train), fills.copy())
                    margins[:, fold.held] = path.margins[0][:, fold.held]
                    weights[fold.held] = data.weights[fold.held]
            self.sigmoids_ = fit_pair_sigmoids(margins, data.labels, weights)

    def _decide(self, X: ArrayLike) -> Iterator[tuple[Floats, Floats]]:
        rows = validation.new_rows(self, X)
        vectors = self.support_ if self.kernel == "precomputed" else self.support_vectors_
        return map(self.machine_.decide, kernel_blocks(self.kernel, self.gamma_, vectors, rows))

    def _class_scores(self, blocks: Iterator[tuple[Floats, Floats]]) -> Floats:
        scores = np.vstack([class_scores(ballots).T for _, ballots in blocks])
        return validation.widen(scores, self.fitted_classes_, len(self.classes_), fill=-1.0)

    def decision_function(self, X: ArrayLike) -> Floats:
        """The signed margin for two classes; for more, each class's one-against-one votes."""
        blocks = self._decide(X)
        if len(self.classes_) == 2:
            return np.concatenate([decisions[0] for decisions, _ in blocks])
        return self._class_scores(blocks)

    def predict(self, X: ArrayLike) -> np.ndarray:
        winners = self._class_scores(self._decide(X)).argmax(axis=1)
        return self.classes_[winners]

    @available_if(lambda self: self.probability)
    def predict_proba(self, X: ArrayLike) -> Floats:
        """Probabilities calibrated on held-out training rows.

        They follow the classes' true shares, so with `balance` the likeliest class is not
        always the one that `predict` gives.
        """
        blocks = self._decide(X)
        n_fitted = len(self.fitted_classes_)
        fitted = np.vstack([couple(pairs, self.sigmoids_, n_fitted) for pairs, _ in blocks])
        return validation.widen(fitted, self.fitted_classes_, len(self.classes_))
