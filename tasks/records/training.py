"""A data set's splits, and what came of training on them."""

from enum import StrEnum
from typing import Any

from skewbench.tasks.records.base import Record


class Splits(Record):
    """A data set's splits. The workspace keeps each under its digest."""

    digests: list[str]
    whole: str  # every row for training, with inner folds, for the final model
    overlap: float  # test rows over training rows
    units: list[int] = []  # for each class, how many independent rows or groups hold it
    obstacle: str | None = None  # why it cannot be split, in which case there are no digests


class Status(StrEnum):
    COMPLETED = "completed"
    FAILED = "failed"
    SKIPPED = "skipped"


class Outcome(Record):
    """What came of one fit. A completed one's predictions or model are kept under `key`."""

    key: str
    status: Status
    reused: bool = False
    cause: str = ""
    notes: list[str] = []
    chosen: dict[str, Any] = {}
    parameters: dict[str, str] = {}  # a refit's: all that its estimator has, defaults included
    seconds: dict[str, float] = {}
    busy_seconds: float = 0.0  # all that the worker spent on it
    importances: dict[str, float] = {}  # by column, on its test rows
    diagnostics: dict[str, Any] = {}


class TrainingResult(Record):
    """One method on one data set."""

    dataset: str
    method: str
    ranked: bool
    params: dict[str, str]
    code: str  # a digest of the code that it runs
    libraries: dict[str, str]
    trials: list[Outcome]
    model: Outcome | None

    @property
    def fits(self) -> list[Outcome]:
        """The trials, and the refit if there was one."""
        return [*self.trials, self.model] if self.model else self.trials

    @property
    def failures(self) -> list[Outcome]:
        return [each for each in self.fits if each.status is Status.FAILED]
