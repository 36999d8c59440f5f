"""The metrics by name, each a function of a method's predictions."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any

import numpy as np

from skewbench.algorithms import metrics
from skewbench.algorithms.arrays import Floats, Ints


@dataclass(frozen=True)
class Predictions:
    """Classes are numbered from 0, and each has a column."""

    predicted: Ints
    probabilities: Floats
    decisions: Floats | None = None  # for methods whose probabilities are not their own

    @classmethod
    def joined(cls, parts: list[Predictions]) -> Predictions:
        decisions = [each.decisions for each in parts if each.decisions is not None]
        return cls(
            np.concatenate([each.predicted for each in parts]),
            np.vstack([each.probabilities for each in parts]),
            np.vstack(decisions) if len(decisions) == len(parts) else None,
        )

    def take(self, rows: np.ndarray) -> Predictions:
        decisions = None if self.decisions is None else self.decisions[rows]
        return Predictions(self.predicted[rows], self.probabilities[rows], decisions)

    @property
    def ranking_scores(self) -> Floats:
        return self.probabilities if self.decisions is None else self.decisions

    @property
    def logits(self) -> Floats:
        if self.decisions is not None:
            return self.decisions
        return np.log(np.maximum(self.probabilities, np.finfo(float).tiny, dtype=float))


@dataclass(frozen=True)
class LabelledPredictions:
    """Predictions beside the truth. `positive` is the class of interest among two."""

    truth: Ints
    predictions: Predictions
    positive: int | None
    costs: Floats | None = None  # as [true class, predicted class]; by default 1 for each error

    @cached_property
    def counts(self) -> Ints:
        n_classes = self.predictions.probabilities.shape[1]
        return metrics.confusion(self.truth, self.predictions.predicted, n_classes)

    def of_interest(self, per_class: Floats) -> float:
        return float(per_class.mean() if self.positive is None else per_class[self.positive])

    def cost(self) -> float:
        costs = 1 - np.eye(len(self.counts)) if self.costs is None else self.costs
        return float((self.counts * costs).sum() / self.counts.sum())

    def average_precision(self) -> float:
        scores = self.predictions.ranking_scores
        classes = np.unique(self.truth) if self.positive is None else [self.positive]
        each = [metrics.average_precision(self.truth == c, scores[:, c]) for c in classes]
        return float(np.mean(each))


class _ExpectedPredictions(LabelledPredictions):
    """Each row counts toward every class, by the probability that it belongs there."""

    @cached_property
    def counts(self) -> Any:
        probabilities = self.predictions.probabilities
        return probabilities.T @ np.eye(probabilities.shape[1])[self.predictions.predicted]


class Input(Enum):
    """What a metric reads."""

    COUNTS = auto()  # of the confusion matrix
    RANKING = auto()
    PROBABILITIES = auto()


@dataclass(frozen=True)
class Metric:
    """All that it takes to report a metric, and to tune, select or set a threshold for it."""

    title: str
    definition: str
    score: Callable[[LabelledPredictions], float]  # the truth must hold two classes or more
    higher_is_better: bool = True
    reads: Input = Input.COUNTS
    of_recalls: bool = False  # if so, the rule that weighs the classes equally serves it

    def merit(self, labelled: LabelledPredictions) -> float:
        """The score, signed so that higher is better."""
        return self.score(labelled) * (1 if self.higher_is_better else -1)


METRICS = {
    "mauc": Metric(
        "MAUC",
        "The area under the ROC curve, averaged over pairs of classes (Hand and Till).",
        lambda m: metrics.hand_till(m.truth, m.predictions.ranking_scores),
        reads=Input.RANKING,
    ),
    "odds_auc": Metric(
        "odds AUC",
        "The AUC of one class's odds against another's, averaged over pairs of classes. Unlike "
        "MAUC, it does not change with how a method weights the classes.",
        lambda m: metrics.odds_auc(m.truth, m.predictions.logits),
        reads=Input.RANKING,
    ),
    "mmcc": Metric(
        "MMCC",
        "Matthews correlation within each pair of classes, averaged over the pairs.",
        lambda m: metrics.pairwise_mcc(m.counts),
    ),
    "mcc": Metric(
        "MCC",
        "Matthews correlation of the whole confusion matrix.",
        lambda m: metrics.multiclass_mcc(m.counts),
    ),
    "gmean": Metric(
        "G-mean",
        "The geometric mean of the classes' recalls; 0 if any class is missed.",
        lambda m: metrics.recall_gmean(m.counts),
        of_recalls=True,
    ),
    "sensitivity": Metric(
        "sensitivity",
        "The positive class's recall; with more classes, the mean recall.",
        lambda m: m.of_interest(metrics.recalls(m.counts)),
        of_recalls=True,
    ),
    "specificity": Metric(
        "specificity",
        "The share of other rows not taken for the positive class; with more classes, its mean.",
        lambda m: m.of_interest(metrics.specificities(m.counts)),
        of_recalls=True,
    ),
    "balanced_accuracy": Metric(
        "balanced accuracy",
        "The mean of the classes' recalls.",
        lambda m: float(metrics.recalls(m.counts).mean()),
        of_recalls=True,
    ),
    "macro_f1": Metric(
        "macro F1",
        "The mean of the classes' F1 scores.",
        lambda m: float(metrics.f1_scores(m.counts).mean()),
    ),
    "precision": Metric(
        "precision",
        "The share of alarms that are right, or 0 if there are none; with more classes, its mean.",
        lambda m: m.of_interest(metrics.precisions(m.counts)),
    ),
    "f1": Metric(
        "F1",
        "The harmonic mean of the positive class's precision and recall; with more, macro F1.",
        lambda m: m.of_interest(metrics.f1_scores(m.counts)),
    ),
    "cost": Metric(
        "cost",
        "The mean cost of a row, at the study's costs or else 1 for each error. Lower is better.",
        LabelledPredictions.cost,
        higher_is_better=False,
    ),
    "average_precision": Metric(
        "average precision",
        "The area under the positive class's precision-recall curve; with more classes, its mean.",
        LabelledPredictions.average_precision,
        reads=Input.RANKING,
    ),
    "log_loss": Metric(
        "log loss",
        "The mean of -log(probability of the true class), clipped at 1e-15. Lower is better.",
        lambda m: metrics.log_loss(m.truth, m.predictions.probabilities),
        higher_is_better=False,
        reads=Input.PROBABILITIES,
    ),
    "brier": Metric(
        "Brier score",
        "The probabilities' mean squared error; with more classes, their sum. Lower is better.",
        lambda m: metrics.brier(m.truth, m.predictions.probabilities),
        higher_is_better=False,
        reads=Input.PROBABILITIES,
    ),
}


# With two classes, these say what `mauc` and `mcc` do.
NEEDING_MORE_CLASSES = ("odds_auc", "mmcc")


def as_metric(metric: str | Metric) -> Metric:
    """Wherever a metric is aimed at, it may be one of these by name, or any other."""
    return METRICS[metric] if isinstance(metric, str) else metric


def merit(
    metric: str | Metric, truth: Ints, predictions: Predictions, positive: int | None
) -> float:
    return as_metric(metric).merit(LabelledPredictions(truth, predictions, positive))


def expected_merit(metric: str | Metric, predictions: Predictions, positive: int | None) -> float:
    """A metric of counts, on the confusion matrix that the probabilities themselves expect."""
    likeliest = predictions.probabilities.argmax(axis=1)
    return as_metric(metric).merit(_ExpectedPredictions(likeliest, predictions, positive))


def rarer_of_two(sizes: Floats) -> int | None:
    """The positive class, for an estimator that is not told which it is."""
    return int(sizes[1] <= sizes[0]) if len(sizes) == 2 else None
