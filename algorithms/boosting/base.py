"""The estimator around the boosting loop: fitting, choosing a round, and predicting."""

from abc import ABCMeta, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.validation import validate_data

from skewbench.algorithms import validation
from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.boosting.ensemble import Ensemble
from skewbench.algorithms.boosting.loop import Booster, ChooseLearner, Round
from skewbench.algorithms.boosting.selection import PAPER_CRITERIA, best_round, score_rounds
from skewbench.algorithms.boosting.svm_space import SVMSpace
from skewbench.algorithms.capabilities import Capabilities, Settings
from skewbench.algorithms.fallback import note_fallback
from skewbench.algorithms.folds import Fold, inner_folds
from skewbench.algorithms.sampling.resampler import Resampler
from skewbench.algorithms.sampling.sizes import Plan
from skewbench.algorithms.scoring import METRICS
from skewbench.algorithms.threads import plain_interrupts, thread_count


@dataclass
class Strategy:
    """What sets a booster apart."""

    plan: Plan
    variants: list[tuple[dict[str, Any], ChooseLearner]]  # the settings to select among
    space: SVMSpace | None = None
    booster: type[Booster] = Booster
    neighbourhood: int | None = None  # as in `Resampler`


class BaseResamplingBooster(ClassifierMixin, BaseEstimator, metaclass=ABCMeta):
    n_estimators: int
    max_depth: int | None
    random_state: Any
    # Boosters that select or synthesise nothing do not take these as parameters.
    selection: str | None = None
    cv: Any = 5
    k_neighbors: int = 5
    categorical_features: ArrayLike | None = None
    n_jobs: int | None = None

    @abstractmethod
    def _strategy(self, X: Floats, labels: Ints, training: np.ndarray) -> Strategy:
        """The strategy for these rows, of which only `training` may shape it."""

    def capabilities(self) -> Capabilities:
        return Capabilities(
            tunes_itself=self.selection is not None,
            takes_folds=self.selection is not None,
            takes_reencoded_folds=True,
            wants_categories=vars(self).get("categorical_features", ()) is None,
            with_settings=self._with_settings,
        )

    def _with_settings(self, settings: Settings) -> Settings:
        return {"selection": None} | settings if self.selection else settings

    @plain_interrupts()
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        X_val: ArrayLike | None = None,
        y_val: ArrayLike | None = None,
    ) -> Self:
        """Boost. With a `selection`, keep the rounds up to the best on validation rows.

        Those are `X_val` and `y_val` if given. Otherwise they are the first fold of `cv`, and the
        chosen settings are then fitted again on all rows.
        """
        self._check_parameters()
        data = validation.training_set(self, X, y, sample_weight)
        validation.check_magnitude(data.X, validation.LARGEST_SINGLE)
        self.classes_, self.fitted_classes_ = data.classes, data.present
        rows, labels, weights = data.X, data.labels, data.weights
        is_given = self.selection is not None and X_val is not None
        if is_given:
            more_rows, more_labels = self._validation_rows(X_val, y_val)
            rows, labels = np.vstack([rows, more_rows]), np.concatenate([labels, more_labels])
            weights = np.pad(weights, (0, len(more_rows)))
        strategy = self._strategy(rows, labels, weights > 0)
        seed = int(validation.generator(self.random_state).integers(2**63))
        priors = np.bincount(labels, weights) / weights.sum()

        def boost(X: Floats, how: Strategy, weights: Floats) -> Callable[[int, int], list[Round]]:
            """Runs one of the strategy's variants for a number of rounds."""
            used, categories = np.flatnonzero(weights), self.categorical_features
            resampler = Resampler(X, labels, used, self.k_neighbors, categories, how.neighbourhood)
            booster = how.booster(labels, weights, resampler, how.plan, seed)
            return lambda variant, length: booster.run(how.variants[variant][1], length)

        chosen, length, rounds = len(strategy.variants) // 2, self.n_estimators, None
        if self.selection is not None:
            folds = [Fold(weights > 0, weights == 0)] if is_given else inner_folds(self.cv, data, y)
            usable = (
                each for each in folds if np.ptp(labels[each.train]) * np.ptp(labels[each.held])
            )
            if fold := next(usable, None):
                own = fold.matrix(rows)
                how = strategy if own is rows else self._strategy(own, labels, weights > 0)
                run = boost(own, how, weights * fold.train)
                trials = [run(variant, length) for variant in range(len(how.variants))]
                criteria = list(dict.fromkeys([*PAPER_CRITERIA * is_given, self.selection]))
                self.validation_scores_ = score_rounds(trials, labels, fold.held, priors, criteria)
                chosen, length = best_round(self.validation_scores_[self.selection])
                rounds = trials[chosen][:length] if is_given else None
            else:
                note_fallback("Too few rows to validate on, so every round was kept.")
            self.best_params_ = strategy.variants[chosen][0] | {"n_estimators": length}
        rounds = rounds or boost(rows, strategy, weights)(chosen, length)
        self._keep(rounds, rows, weights > 0, strategy.space, priors)
        return self

    def _check_parameters(self) -> None:
        validation.check_count(self.n_estimators, "n_estimators")
        validation.check_count(self.k_neighbors, "k_neighbors")
        validation.check_choice(self.selection, "selection", [None, *METRICS])
        if self.max_depth is not None:
            validation.check_count(self.max_depth, "max_depth")

    def _validation_rows(self, X_val: Any, y_val: Any) -> tuple[Floats, Ints]:
        """The rows whose class was fitted; the others cannot tell one round from another."""
        rows = validate_data(self, X_val, dtype=np.float64, reset=False)
        targets, classes = column_or_1d(y_val), self.classes_[self.fitted_classes_]
        check_consistent_length(rows, targets)
        known = np.isin(targets, classes)
        if not known.any():
            raise ValueError("y_val has none of the classes of y.")
        return rows[known], np.searchsorted(classes, targets[known])

    def _keep(
        self,
        rounds: list[Round],
        X: Floats,
        training: np.ndarray,
        space: SVMSpace | None,
        priors: Floats,
    ) -> None:
        if not any(each.vote and np.ptp(each.predicted[training]) for each in rounds):
            note_fallback("No round told the classes apart, so the booster predicts the priors.")
            rounds = [each._replace(vote=0.0) for each in rounds]
        self.ensemble_ = Ensemble.gather(rounds, X, space, priors)
        self.estimator_errors_ = np.array([each.error for each in rounds])
        self.estimator_weights_ = self.ensemble_.votes

    def staged_predict_proba(self, X: ArrayLike) -> Iterator[Floats]:
        """`predict_proba` after each round."""
        rows = validation.new_rows(self, X)
        for shares in self.ensemble_.staged_shares(rows):
            yield self._for_all_classes(shares)

    @plain_interrupts()
    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each class's share of the weighted votes."""
        rows = validation.new_rows(self, X)
        return self._for_all_classes(self.ensemble_.shares(rows, thread_count(self.n_jobs)))

    def _for_all_classes(self, shares: Floats) -> Floats:
        return validation.widen(shares, self.fitted_classes_, len(self.classes_))

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self.predict_with_proba(X)[0]

    def predict_with_proba(self, X: ArrayLike) -> tuple[np.ndarray, Floats]:
        """What `predict` and `predict_proba` give, in the time of one."""
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)], probabilities


class TwoClassesOnly:
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.classifier_tags.multi_class = False
        return tags
