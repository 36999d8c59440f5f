"""The model that is saved: the refit on all rows, with what its trials' test rows taught."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd
from sklearn.pipeline import Pipeline

from skewbench.algorithms.alignment import Alignment
from skewbench.algorithms.arrays import Floats
from skewbench.algorithms.operating_point import Goal
from skewbench.tasks.model.card import ModelCard
from skewbench.tasks.model.classifier import Classifier
from skewbench.tasks.model.drift import Histogram
from skewbench.tasks.model.expectation import Expectation
from skewbench.tasks.model.reasons import Explainer
from skewbench.tasks.model.table_model import TableModel
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.training import Outcome, Splits
from skewbench.tasks.train.held_out import HeldOut, HeldOutRows, completed
from skewbench.tasks.workspace import Workspace


@dataclass(frozen=True)
class Experience:
    """What a method's trials on one data set leave for its saved model."""

    held_out: HeldOut
    goal: Goal | None
    units: list[int]
    importances: dict[str, float]

    @classmethod
    def of(
        cls,
        trials: dict[int, Outcome],
        dataset: Dataset,
        splits: Splits,
        goal: Goal | None,
        workspace: Workspace,
    ) -> Self:
        held_out = HeldOutRows.load(dataset, splits, workspace).held_out(
            completed(trials), workspace
        )
        each = [trial.importances for trial in trials.values() if trial.importances]
        means = pd.DataFrame(each).fillna(0).mean().round(4)
        return cls(held_out, goal, splits.units, means.to_dict())

    def expectation(self, dataset: Dataset) -> Expectation:
        own, goal = self.held_out.once_each(), self.goal
        # A threshold is judged on rows that did not choose it. Calibration alone moves no label.
        own = own.cross_fitted(goal) if goal else own.finished(self.held_out.calibration, None)
        sizes = list(dataset.classes.values())
        rarest = sizes.index(min(sizes))
        independent_share = self.units[rarest] / sizes[rarest] if self.units else 1.0
        return Expectation.of(
            own.truth, own.predictions, dataset.positive_number, goal, independent_share
        )


def final_model(
    refit: Classifier,
    scale: Floats | None,
    table: pd.DataFrame,
    dataset: Dataset,
    experience: Experience,
) -> TableModel:
    calibration, point = experience.held_out.finishing(experience.goal)
    # A sampler has no part in predicting, and may hold training rows or a user's code.
    pipeline = Pipeline([("encode", refit.encoder), ("model", refit.estimator)])
    common = experience.held_out.scale if calibration else None
    alignment = None if scale is None or common is None else Alignment(scale, common)
    classifier = replace(
        refit,
        pipeline=pipeline,
        alignment=alignment,
        calibration=calibration,
        operating_point=point,
    )
    card = ModelCard(
        experience.expectation(dataset),
        {name: Histogram.of(table[name], kind) for name, kind in refit.encoder.kinds.items()},
        Explainer.of(refit, table, experience.importances),
        dataset.identifiers,
    )
    return TableModel.of(classifier, dataset, card)
