"""What the fixed and the self-tuning fuzzy SVM share: the final fit, and prediction."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from skewbench.algorithms import validation
from skewbench.algorithms.arrays import Floats
from skewbench.algorithms.capabilities import Capabilities
from skewbench.algorithms.folds import by_matrix, inner_folds
from skewbench.algorithms.sampling.thinning import resolve_solver
from skewbench.algorithms.svm.calibration import couple, fit_pair_sigmoids
from skewbench.algorithms.svm.gram import Gram
from skewbench.algorithms.svm.kernels import KINDS
from skewbench.algorithms.svm.machine import Machine, kernel_blocks
from skewbench.algorithms.svm.memberships import MEMBERSHIPS, MembershipInputs
from skewbench.algorithms.svm.one_vs_one import Path, class_scores, fit_path
from skewbench.algorithms.svm.sample import FINAL_FIT, Sample, SampleSize
from skewbench.algorithms.svm.training_kernel import TrainingKernel
from skewbench.algorithms.threads import map_rows, plain_interrupts, processor_time, thread_count
from skewbench.algorithms.validation import TrainingSet


class BaseFuzzySVC(ClassifierMixin, BaseEstimator):
    kernel: str
    membership: str | None
    balance: bool
    probability: bool
    cv: Any
    tol: float
    memory_mb: float
    solver: str = "auto"
    n_jobs: int | None = None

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

    def _start_fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None) -> Sample:
        """All the rows that have weight, and any folds among them."""
        validation.check_choice(self.kernel, "kernel", KINDS)
        validation.check_choice(self.membership, "membership", MEMBERSHIPS)
        validation.check_positive(self.tol, "tol")
        validation.check_positive(self.memory_mb, "memory_mb")
        data = validation.training_set(self, X, y, sample_weight)
        validation.check_magnitude(data.X, validation.LARGEST_SQUARABLE)
        thread_count(self.n_jobs)
        self.classes_, self.fitted_classes_ = data.classes, data.present
        self.membership_seconds_ = 0.0
        self.solver_ = self._solver(len(data.labels))
        self.notes_: list[str] = []
        return Sample(data, inner_folds(self.cv, data, y) if self._needs_folds() else [])

    def _needs_folds(self) -> bool:
        return self.probability

    def _solver(self, n_rows: int) -> str:
        resolved = resolve_solver(self.solver, n_rows)
        if self.kernel != "precomputed":
            return resolved
        if self.solver == "sampled":
            raise ValueError("solver='sampled' saves nothing once the kernel is precomputed.")
        return "exact"

    def _limit(self, size: SampleSize) -> SampleSize | None:
        return size if self.solver_ == "sampled" else None

    def _final_sample(self, whole: Sample) -> Sample:
        sample = whole.thinned(self._limit(FINAL_FIT))
        if sample is not whole:
            self._note_sample("fitted", FINAL_FIT)
        return sample

    def _note_sample(self, purpose: str, size: SampleSize) -> None:
        self.notes_.append(
            f"The table is large, so the SVM was {purpose} on a weighted sample of about "
            f"{size.total:,} rows, with the largest classes cut first."
        )

    def _rows(self, data: TrainingSet, X: Floats, gram: Gram) -> MembershipInputs:
        return MembershipInputs(X, gram, data.labels, len(data.present), data.weights, self.tol)

    def _memberships(
        self, rows: MembershipInputs, Cs: Floats, decays: Sequence[float]
    ) -> Iterator[Floats]:
        """The memberships for each decay rate, with the time that they take put on record."""
        started = processor_time()
        for memberships in rows.memberships(self.membership, self.balance, Cs, decays):
            self.membership_seconds_ += processor_time() - started
            yield memberships
            started = processor_time()

    def _finish_fit(self, sample: Sample, C: float, gamma: float, decay: float) -> None:
        data, kernel = sample.data, TrainingKernel(sample.data.X, self.kernel, self.memory_mb)
        gram = kernel.gram(gamma)
        whole, Cs = self._rows(data, data.X, gram), np.array([C * sample.share], dtype=float)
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
            for X, its_folds in by_matrix(sample.folds, data.X):
                rows = whole if X is data.X else self._rows(data, X, kernel.move_to(X).gram(gamma))
                for fold in its_folds:
                    _, path = fit(replace(rows, weights=data.weights * fold.train), fills.copy())
                    margins[:, fold.held] = path.margins[0][:, fold.held]
                    weights[fold.held] = data.weights[fold.held]
            self.sigmoids_ = fit_pair_sigmoids(margins, data.labels, weights)

    @plain_interrupts()
    def _decide(self, X: ArrayLike, read: Callable[[Floats, Floats], Floats]) -> Floats:
        """What `read` makes of the pairs' decisions and the ballots, for each row."""
        rows = validation.new_rows(self, X)
        vectors = self.support_ if self.kernel == "precomputed" else self.support_vectors_

        def decide(batch: Floats) -> Floats:
            blocks = kernel_blocks(self.kernel, self.gamma_, vectors, batch)
            return np.concatenate([read(*self.machine_.decide(block)) for block in blocks])

        return map_rows(decide, rows, thread_count(self.n_jobs))

    def _class_scores(self, X: ArrayLike) -> Floats:
        return self._decide(X, lambda _, ballots: self._scores_from(ballots))

    def _scores_from(self, ballots: Floats) -> Floats:
        scores = class_scores(ballots).T
        return validation.widen(scores, self.fitted_classes_, len(self.classes_), fill=-1.0)

    def decision_function(self, X: ArrayLike) -> Floats:
        """The signed margin for two classes; for more, each class's one-against-one votes."""
        check_is_fitted(self)
        if len(self.classes_) == 2:
            return self._decide(X, lambda decisions, _: decisions[0])
        return self._class_scores(X)

    def predict(self, X: ArrayLike) -> np.ndarray:
        winners = self._class_scores(X).argmax(axis=1)
        return self.classes_[winners]

    @available_if(lambda self: self.probability)
    def predict_proba(self, X: ArrayLike) -> Floats:
        """Probabilities calibrated on held-out training rows.

        They follow the classes' true shares, so with `balance` the likeliest class is not
        always the one that `predict` gives.
        """
        return self.predict_with_proba(X)[1]

    @available_if(lambda self: self.probability)
    def predict_with_proba(self, X: ArrayLike) -> tuple[np.ndarray, Floats]:
        """What `predict` and `predict_proba` give, in the time of one."""

        def read(pairs: Floats, ballots: Floats) -> Floats:
            fitted = couple(pairs, self.sigmoids_, len(self.fitted_classes_))
            probabilities = validation.widen(fitted, self.fitted_classes_, len(self.classes_))
            return np.stack([self._scores_from(ballots), probabilities], axis=1)

        scores, probabilities = np.unstack(self._decide(X, read), axis=1)
        return self.classes_[scores.argmax(axis=1)], probabilities.copy()
