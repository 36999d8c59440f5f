"""Scoring a method's trials, and the long table of all scores."""

import numpy as np
import pandas as pd

from skewbench.algorithms.metrics import precision_recall
from skewbench.algorithms.scoring import LabelledPredictions
from skewbench.tasks.goals import goal_of
from skewbench.tasks.methods.study_metrics import study_metrics
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.scores import Evaluation
from skewbench.tasks.records.training import Splits, TrainingResult
from skewbench.tasks.study import Study
from skewbench.tasks.train.held_out import HeldOutRows, completed
from skewbench.tasks.workspace import Workspace

RECALLS = np.linspace(0, 1, 101)
SCORE_COLUMNS = ["dataset", "method", "split", "metric", "score"]


def evaluate(
    dataset: Dataset,
    splits: Splits,
    trainings: list[TrainingResult],
    workspace: Workspace,
    study: Study,
) -> list[Evaluation]:
    """A split whose test rows are all of one class is scored for no method."""
    rows, goal = HeldOutRows.load(dataset, splits, workspace), goal_of(study, dataset)
    metrics = study_metrics(study)
    scorable = [number for number, test in enumerate(rows.by_split) if np.ptp(rows.labels[test])]
    evaluations = []
    for training in trainings:
        keys, parts = completed(dict(enumerate(training.trials))), {}
        if keys:
            parts = rows.held_out(keys, workspace).decided(goal).by_split()
        labelled = {
            number: LabelledPredictions(
                part.truth, part.predictions, dataset.positive_number, goal.costs if goal else None
            )
            for number, part in parts.items()
            if number in scorable
        }
        evaluations.append(
            Evaluation(
                training=training,
                scores={
                    name: {number: metric.score(each) for number, each in labelled.items()}
                    for name, metric in metrics.items()
                    if labelled
                },
                confusion=sum(
                    (each.counts for each in labelled.values()),
                    np.zeros((len(dataset.classes),) * 2, int),
                ).tolist(),
                precisions=_precisions([*labelled.values()], dataset.positive_number),
                scorable=len(scorable),
            )
        )
    return evaluations


def _precisions(splits: list[LabelledPredictions], positive: int | None) -> list[float]:
    """The splits' mean at each of `RECALLS`."""
    if positive is None or not splits:
        return []
    curves = []
    for each in splits:
        ranking = each.predictions.ranking_scores[:, positive]
        precision, recall = precision_recall(each.truth == positive, ranking)
        curves.append(precision[recall.searchsorted(RECALLS.clip(1e-9) - 1e-12)])
    return np.mean(curves, axis=0).round(4).tolist()


def score_table(evaluations: list[Evaluation]) -> pd.DataFrame:
    rows = [
        (each.training.dataset, each.training.method, split, metric, score)
        for each in evaluations
        for metric, by_split in each.scores.items()
        for split, score in by_split.items()
    ]
    return pd.DataFrame(rows, columns=SCORE_COLUMNS)
