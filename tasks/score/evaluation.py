"""Scoring a method's trials, and the long table of all scores."""

import numpy as np
import pandas as pd

from skewbench.algorithms.metrics import precision_recall
from skewbench.algorithms.scoring import METRICS, LabelledPredictions
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.scores import Evaluation
from skewbench.tasks.records.training import Splits, Status, TrainingResult
from skewbench.tasks.split.splits import Split, load_labels
from skewbench.tasks.train.payload import unpack_predictions
from skewbench.tasks.workspace import Workspace

RECALLS = np.linspace(0, 1, 101)
SCORE_COLUMNS = ["dataset", "method", "split", "metric", "score"]


def evaluate(
    dataset: Dataset, splits: Splits, trainings: list[TrainingResult], workspace: Workspace
) -> list[Evaluation]:
    """A split whose test rows are all of one class is scored for no method."""
    labels = load_labels(dataset, workspace)
    tests = [Split.from_bytes(workspace.split(each).read_bytes()).test for each in splits.digests]
    truths = {number: labels[test] for number, test in enumerate(tests) if np.ptp(labels[test])}
    return [_evaluate(dataset, training, truths, workspace) for training in trainings]


def _evaluate(
    dataset: Dataset, training: TrainingResult, truths: dict[int, np.ndarray], workspace: Workspace
) -> Evaluation:
    scores: dict[str, dict[int, float]] = {}
    confusion, curves = np.zeros((len(dataset.classes),) * 2, dtype=int), []
    positive = dataset.positive_number
    for number, truth in truths.items():
        if (trial := training.trials[number]).status is not Status.COMPLETED:
            continue
        labelled = LabelledPredictions(
            truth, unpack_predictions(workspace.payload(trial.key)), positive
        )
        for name, metric in METRICS.items():
            scores.setdefault(name, {})[number] = metric.score(labelled)
        confusion += labelled.counts
        if positive is not None:
            ranking = labelled.predictions.ranking_scores[:, positive]
            precision, recall = precision_recall(truth == positive, ranking)
            curves.append(precision[recall.searchsorted(RECALLS.clip(1e-9) - 1e-12)])
    return Evaluation(
        training=training,
        scores=scores,
        confusion=confusion.tolist(),
        precisions=np.mean(curves, axis=0).round(4).tolist() if curves else [],
        scorable=len(truths),
    )


def score_table(evaluations: list[Evaluation]) -> pd.DataFrame:
    rows = [
        (each.training.dataset, each.training.method, split, metric, score)
        for each in evaluations
        for metric, by_split in each.scores.items()
        for split, score in by_split.items()
    ]
    return pd.DataFrame(rows, columns=SCORE_COLUMNS)
