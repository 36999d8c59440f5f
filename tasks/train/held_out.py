"""A method's predictions of all its trials' test rows, and what can be learned from them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from skewbench.algorithms.alignment import Alignment
from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.calibration import Calibration, holds_already
from skewbench.algorithms.operating_point import Goal, OperatingPoint
from skewbench.algorithms.scoring import Predictions
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.training import Outcome, Splits, Status
from skewbench.tasks.split.splits import Split, load_labels
from skewbench.tasks.train.payload import unpack_predictions, unpack_scale
from skewbench.tasks.workspace import Workspace


@dataclass(frozen=True)
class HeldOutRows:
    """A data set's labels, and the rows that each split tests."""

    labels: Ints
    by_split: list[Ints]

    @classmethod
    def load(cls, dataset: Dataset, splits: Splits, workspace: Workspace) -> Self:
        each = (Split.from_bytes(workspace.split(name).read_bytes()) for name in splits.digests)
        return cls(load_labels(dataset, workspace), [split.test for split in each])

    def held_out(
        self, keys: dict[int, str], workspace: Workspace, scale: Floats | None = None
    ) -> HeldOut:
        """From completed trials' keys, by split. They are put on `scale`, or else their mean."""
        rows = np.concatenate([self.by_split[number] for number in keys])
        numbers = np.repeat(list(keys), [len(self.by_split[number]) for number in keys])
        payloads = map(workspace.payload, keys.values())
        parts, scales = zip(
            *((unpack_predictions(p), unpack_scale(p)) for p in payloads), strict=True
        )
        predictions = Predictions.joined([*parts])
        aligned = predictions.probabilities
        if all(each is not None for each in scales):
            scale = np.mean(scales, axis=0) if scale is None else scale
            pairs = zip(parts, scales, strict=True)
            aligned = np.vstack([Alignment(own, scale)(part.probabilities) for part, own in pairs])
        return HeldOut(rows, numbers, self.labels[rows], predictions, aligned, scale)


def completed(trials: dict[int, Outcome]) -> dict[int, str]:
    return {at: trial.key for at, trial in trials.items() if trial.status is Status.COMPLETED}


@dataclass(frozen=True)
class HeldOut:
    """A row appears once for each split that tested it."""

    rows: Ints
    splits: Ints
    truth: Ints
    predictions: Predictions
    aligned: Floats  # the probabilities, as if one model had given them all
    scale: Floats | None = None  # that model's

    def take(self, places: np.ndarray) -> Self:
        each = self.rows[places], self.splits[places], self.truth[places]
        return type(self)(*each, self.predictions.take(places), self.aligned[places], self.scale)

    def by_split(self) -> dict[int, Self]:
        starts = np.flatnonzero(np.diff(self.splits, prepend=-1))
        parts = np.split(np.arange(len(self.rows)), starts[1:])
        return {int(self.splits[part[0]]): self.take(part) for part in parts}

    def once_each(self) -> Self:
        """Further repeats add no rows, and so must add no certainty."""
        return self.take(np.sort(np.unique(self.rows, return_index=True)[1]))

    @cached_property
    def calibration(self) -> Calibration | None:
        """None leaves the method's own probabilities, which aligning could only disturb."""
        own = self.once_each()
        fitted = Calibration.fit(own.aligned, own.truth)
        holds = holds_already(own.predictions.probabilities, fitted(own.aligned), own.truth)
        return None if holds else fitted

    def finishing(self, goal: Goal | None) -> tuple[Calibration | None, OperatingPoint | None]:
        """What a saved model does to its estimator's probabilities, as these rows teach it."""
        if goal is None:
            return self.calibration, None
        own = self.once_each().finished(self.calibration, None)
        return self.calibration, goal.operating_point(own.predictions.probabilities, own.truth)

    def finished(self, calibration: Calibration | None, point: OperatingPoint | None) -> Self:
        probabilities = calibration(self.aligned) if calibration else self.predictions.probabilities
        predicted = point.decide(probabilities) if point else self.predictions.predicted
        return replace(self, predictions=Predictions(predicted, probabilities))

    def finished_by_others(self, part: Self, goal: Goal | None) -> Self:
        """`part`, as a saved model would answer that had learned from all rows but its."""
        others = self.take(~np.isin(self.rows, part.rows))
        if len(np.unique(others.truth)) > 1 or len(part.rows) < 2:
            return part.finished(*(others if len(others.rows) else part).finishing(goal))
        # With one split, each half of its rows serves the other.
        is_odd = np.argsort(np.argsort(part.truth, kind="stable")) % 2 == 1
        halves = [
            part.take(side).finished(*part.take(~side).finishing(goal))
            for side in (is_odd, ~is_odd)
        ]
        order = np.argsort(np.concatenate([np.flatnonzero(is_odd), np.flatnonzero(~is_odd)]))
        return replace(
            part, predictions=Predictions.joined([h.predictions for h in halves]).take(order)
        )

    def cross_fitted(self, goal: Goal | None) -> Self:
        """Each split's rows, calibrated and decided by what the other rows teach."""
        distinct = self.once_each()
        parts = [distinct.finished_by_others(part, goal) for part in self.by_split().values()]
        return replace(self, predictions=Predictions.joined([each.predictions for each in parts]))

    def decided(self, goal: Goal | None) -> Self:
        """With the labels that the goal gives, and the method's own probabilities."""
        if goal is None:
            return self
        predicted = self.cross_fitted(goal).predictions.predicted
        return replace(self, predictions=replace(self.predictions, predicted=predicted))
