"""Scores for imbalanced classification.

A class with no true rows does not count in any average. Equation numbers are those of the
multi-class WHMBoost paper.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from skewbench.algorithms.arrays import Floats, Ints

LOG_LOSS_CLIP = 1e-15


def mauc(y_true: ArrayLike, scores: ArrayLike, labels: ArrayLike | None = None) -> float:
    """Hand and Till's mean AUC over the pairs of classes that are present (Eq. 5).

    `scores` has a column for each of `labels`, or is the later class's score alone. `labels`
    defaults to the sorted classes of `y_true`, or to 0, 1, ... if there are more columns.
    """
    return hand_till(*_by_column(y_true, scores, labels))


def mmcc(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """The mean over pairs of classes of the MCC among the rows true and predicted in the pair."""
    return pairwise_mcc(_confusion_of(y_true, y_pred))


def gmean(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """The geometric mean of the classes' recalls (Eq. 8)."""
    return recall_gmean(_confusion_of(y_true, y_pred))


def hand_till(truth: Ints, columns: Floats) -> float:
    """MAUC, for classes numbered by their columns."""
    sizes = np.bincount(truth, minlength=columns.shape[1])
    present = np.flatnonzero(sizes)
    if len(present) < 2:
        raise ValueError("MAUC needs true rows of two classes or more.")
    total = 0.0
    for label in present:
        column = columns[:, label]
        own = np.sort(column[truth == label])
        below = (own.searchsorted(column, "left") + own.searchsorted(column, "right")) / 2
        total += ((1 - below / len(own)) / sizes[truth])[truth != label].sum()
    return float(total / (len(present) * (len(present) - 1)))


def odds_auc(truth: Ints, logits: Floats) -> float:
    """The mean over pairs of classes of the AUC of the difference between their two logits.

    Weighting the classes only shifts those differences, so unlike MAUC it is left unchanged.
    """
    sizes = np.bincount(truth, minlength=logits.shape[1])
    present, total = np.flatnonzero(sizes), 0.0
    for label in present[:-1]:
        own, is_later = logits[truth == label], truth > label
        rivals, rows = truth[is_later], np.flatnonzero(is_later)
        # Complex numbers sort by their real part first, so one search serves every rival class.
        gaps = np.sort(own[:, [label]] - own, axis=0)
        gaps = (np.arange(len(sizes)) + 1j * gaps).ravel(order="F")
        theirs = rivals + 1j * (logits[rows, label] - logits[rows, rivals])
        places = (gaps.searchsorted(theirs, "left") + gaps.searchsorted(theirs, "right")) / 2
        total += ((rivals + 1 - places / len(own)) / sizes[rivals]).sum()
    return float(total / math.comb(len(present), 2))


def confusion(truth: Ints, predicted: Ints, n_classes: int) -> Ints:
    """Counts as [true class, predicted class], for classes numbered from 0."""
    cells = np.asarray(truth, dtype=np.int64) * n_classes + predicted
    return np.bincount(cells, minlength=n_classes**2).reshape(n_classes, n_classes)


def at_sizes(counts: Ints, sizes: ArrayLike) -> Floats:
    """What a confusion matrix's rates would make of classes of these sizes."""
    return counts * _ratio(sizes, counts.sum(axis=1))[:, None]


def recalls(counts: Ints) -> Floats:
    sizes = counts.sum(axis=1)
    return np.diagonal(counts)[sizes > 0] / sizes[sizes > 0]


def specificities(counts: Ints) -> Floats:
    sizes = counts.sum(axis=1)
    false_alarms = counts.sum(axis=0) - np.diagonal(counts)
    return (1 - _ratio(false_alarms, sizes.sum() - sizes))[sizes > 0]


def precisions(counts: Ints) -> Floats:
    return _ratio(np.diagonal(counts), counts.sum(axis=0))[counts.sum(axis=1) > 0]


def f1_scores(counts: Ints) -> Floats:
    sizes = counts.sum(axis=1)
    return _ratio(2 * np.diagonal(counts), sizes + counts.sum(axis=0))[sizes > 0]


def geometric_mean(values: Floats) -> Floats:
    """Along the last axis. Roots come first, so that many small values cannot underflow."""
    return np.prod(values ** (1 / values.shape[-1]), axis=-1)


def recall_gmean(counts: Ints) -> float:
    return float(geometric_mean(recalls(counts)))


def multiclass_mcc(counts: Ints) -> float:
    """Gorodkin's MCC, which is Eq. 6 for two classes; 0 where it is undefined."""
    true, predicted = counts.sum(axis=1).astype(float), counts.sum(axis=0).astype(float)
    total = true.sum()
    spread = np.sqrt((total**2 - true @ true) * (total**2 - predicted @ predicted))
    return float(_ratio(np.trace(counts) * total - true @ predicted, spread))


def pairwise_mcc(counts: Ints) -> float:
    """Eq. 7. A pair whose MCC is undefined counts as 0."""
    present = counts.sum(axis=1) > 0
    cells = counts[np.ix_(present, present)].astype(float)
    if len(cells) < 2:
        return 0.0
    a, b = np.triu_indices(len(cells), 1)
    tp, fn, fp, tn = cells[a, a], cells[a, b], cells[b, a], cells[b, b]
    spread = np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    return float(_ratio(tp * tn - fp * fn, spread).mean())


def counts_by_score(is_positive: np.ndarray, scores: Floats) -> tuple[Floats, Ints, Ints]:
    """Each distinct score from the highest down, the rows that reach it, and the positive ones."""
    order = np.argsort(-scores)
    ends = np.flatnonzero(np.append(np.diff(scores[order]) != 0, True))
    return scores[order[ends]], ends + 1, np.cumsum(is_positive[order])[ends]


def precision_recall(is_positive: np.ndarray, scores: Floats) -> tuple[Floats, Floats]:
    """At each distinct score, from the highest down."""
    _, flagged, caught = counts_by_score(is_positive, scores)
    return caught / flagged, caught / caught[-1]


def average_precision(is_positive: np.ndarray, scores: Floats) -> float:
    precision, recall = precision_recall(is_positive, scores)
    return float(precision @ np.diff(recall, prepend=0))


def log_loss(truth: Ints, probabilities: Floats) -> float:
    of_truth = probabilities[np.arange(len(truth)), truth]
    return float(-np.log(np.clip(of_truth, LOG_LOSS_CLIP, 1)).mean())


def brier(truth: Ints, probabilities: Floats) -> float:
    """Of two classes only one counts, as is the custom, since their errors are the same."""
    errors = probabilities - np.eye(probabilities.shape[1])[truth]
    return float((errors**2).sum(axis=1).mean() / (2 if probabilities.shape[1] == 2 else 1))


def _ratio(numerator: ArrayLike, denominator: np.ndarray) -> Floats:
    return np.where(denominator > 0, numerator / np.where(denominator > 0, denominator, 1), 0.0)


def _confusion_of(y_true: ArrayLike, y_pred: ArrayLike) -> Ints:
    truth, predicted = np.asarray(y_true), np.asarray(y_pred)
    if truth.ndim != 1 or truth.shape != predicted.shape or not len(truth):
        shapes = f"{truth.shape} and {predicted.shape}"
        raise ValueError(f"Expected one prediction for each true label; got shapes {shapes}.")
    classes, codes = np.unique(np.concatenate([truth, predicted]), return_inverse=True)
    return confusion(codes[: len(truth)], codes[len(truth) :], len(classes))


def _by_column(
    y_true: ArrayLike, scores: ArrayLike, labels: ArrayLike | None
) -> tuple[Ints, Floats]:
    """The true classes as column numbers, and the scores with a column for each class."""
    columns = np.asarray(scores, dtype=float)
    if columns.ndim == 1:
        columns = np.column_stack([-columns, columns])
    classes, truth = np.unique(np.asarray(y_true), return_inverse=True)
    if len(truth) != len(columns) or np.isnan(columns).any():
        raise ValueError("Expected one row of scores, without NaN, for each true label.")
    if labels is None:
        labels = classes if len(classes) == columns.shape[1] else np.arange(columns.shape[1])
    column_of = {label: column for column, label in enumerate(np.asarray(labels).tolist())}
    if len(column_of) != columns.shape[1] or not set(classes.tolist()) <= set(column_of):
        raise ValueError(f"Pass `labels`, naming the class of each of {columns.shape[1]} columns.")
    return np.array([column_of[label] for label in classes.tolist()])[truth], columns
