"""Timing a trial on more and more of its rows, for as long as that stays quick."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from skewbench.algorithms.arrays import Ints
from skewbench.tasks.methods.costs import Size
from skewbench.tasks.records.training import Status
from skewbench.tasks.split.splits import Split
from skewbench.tasks.train.job import Job

_FIRST_ROWS, _LEAST_OF_A_CLASS = 400, 5
_LEAST_GROWTH, _MOST_GROWTH = 1.6, 10
_QUICK_SECONDS = 2.0


@dataclass(frozen=True)
class Probe:
    """Work whose result is the trial's processor time, or None if the trial fails."""

    job: Job
    time_limit: float  # that its executor holds it to

    @property
    def files(self) -> list[Path]:
        return self.job.files

    def moved_to(self, folder: Path) -> Self:
        return replace(self, job=self.job.moved_to(folder))

    def prepare(self, on_compiling: Callable[[], None]) -> None:
        self.job.prepare(on_compiling)

    def failed(self, cause: str) -> float:
        """It was stopped, so its first rows alone take at least the limit."""
        whole = len(Split.from_bytes(self.job.split).train)
        return self.time_limit * self._cost(whole) / self._cost(_first_rows(whole))

    def run(self) -> float | None:
        split, target = Split.from_bytes(self.job.split), self.job.dataset.target
        labels = pd.read_parquet(self.job.table_file, columns=[target])[target].cat.codes.to_numpy()
        whole = len(split.train)
        wanted = _first_rows(whole)
        sizes = np.geomspace(wanted, whole, 50).round()
        self.job.method.parameters()  # which imports its libraries
        while True:
            few = split if wanted == whole else _some_of(split, labels, wanted / whole)
            job, started = replace(self.job, split=few.to_bytes()), time.process_time()
            outcome, _ = job.run()
            if outcome.status is not Status.COMPLETED:
                return None
            rows = len(few.train)
            # The method's cost says only how its time grows. The measurement says what it is.
            factor = (time.process_time() - started) / self._cost(rows)
            quick = [each for each in sizes if factor * self._cost(int(each)) < _QUICK_SECONDS]
            wanted = min(int(max(quick, default=0)), _MOST_GROWTH * rows)
            if wanted < _LEAST_GROWTH * rows:
                return factor * self._cost(whole)

    def _cost(self, rows: int) -> float:
        dataset = self.job.dataset
        size = Size(int(rows), dataset.width, len(dataset.classes))
        return self.job.method.definition.cost(size).seconds


def _first_rows(whole: int) -> int:
    return whole if whole < _LEAST_GROWTH * _FIRST_ROWS else _FIRST_ROWS


def _some_of(split: Split, labels: Ints, share: float) -> Split:
    """That share of each class's training and test rows, in the folds that they were in."""
    rng, kept = np.random.default_rng(0), np.zeros(len(labels), dtype=bool)
    for rows, least in ((split.train, _LEAST_OF_A_CLASS), (split.test, 1)):
        for label in np.unique(labels[rows]):
            own = rng.permutation(rows[labels[rows] == label])
            kept[own[: max(math.ceil(share * len(own)), least)]] = True
    return replace(split, roles=split.roles * kept, order=None)
