"""The frozen records that travel along the pipeline. They hold references, never arrays."""

import hashlib
import json
from enum import StrEnum
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from skewbench.tasks.study import Study


def digest(*parts: Any) -> str:
    """A short name for content: bytes as they are, a file by its bytes, anything else as JSON."""
    return hashlib.sha256(b"".join(map(_hash, parts))).hexdigest()[:32]


def _hash(part: Any) -> bytes:
    if isinstance(part, Path):
        with part.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    data = part if isinstance(part, bytes) else json.dumps(part, default=repr).encode()
    return hashlib.sha256(data).digest()


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Kind(StrEnum):
    NUMERIC = "numeric"
    CATEGORICAL = "categorical"
    BOOLEAN = "boolean"
    DATE = "date"
    TEXT = "text"


class Notation(Record):
    """How a file writes numbers and dates, where that is known."""

    decimal: str | None = None
    date_order: str | None = None


class Finding(Record):
    kind: str
    message: str
    columns: list[str] = []

    @property
    def is_notable(self) -> bool:
        """Whether the table was taken in a way that the user may not have meant."""
        return self.kind not in ("gaps", "tiny_class")


class Dataset(Record):
    """A typed table in the workspace."""

    name: str
    digest: str
    origin: str
    credit: str = ""
    rows: int
    target: str
    classes: dict[str, int]  # in the order in which they are numbered
    positive: str | None  # for two classes
    columns: dict[str, Kind]  # all but the target
    features: list[str]
    width: int  # about how many numbers a row is encoded as
    missing_cells: int
    group: str | None = None
    time: str | None = None
    notation: Notation = Notation()
    findings: list[Finding] = []
    rows_digest: str  # equal for tables with the same rows, however they are ordered or typed
    ranked: bool = True

    @property
    def positive_number(self) -> int | None:
        return None if self.positive is None else list(self.classes).index(self.positive)


class Splits(Record):
    """A data set's splits. The workspace keeps each under its digest."""

    digests: list[str]
    whole: str  # every row for training, with inner folds, for the final model
    overlap: float  # test rows over training rows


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
    seconds: dict[str, float] = {}
    busy_seconds: float = 0.0  # all that the worker spent on it
    diagnostics: dict[str, Any] = {}


class Training(Record):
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


class Evaluation(Record):
    training: Training
    scores: dict[str, dict[int, float]]  # by metric, then by split
    confusion: list[list[int]]  # summed over the splits
    precisions: list[float]  # for two classes: the splits' mean, at recalls 0, 0.01, ... 1

    def mean(self, metric: str) -> float:
        return sum(self.scores[metric].values()) / len(self.scores[metric])


class Move(Record):
    """A mean score that moved by more than split noise."""

    dataset: str
    method: str
    before: float
    after: float
    p: float
    is_regression: bool


class Changes(Record):
    """What differs from the study's previous run."""

    previous_run: str
    previous_started: float
    metric: str
    moves: list[Move]
    data: list[str]  # data sets
    code: list[str]  # methods
    parameters: list[str]  # methods
    libraries: dict[str, str]


class Champion(Record):
    method: str
    model: str  # its key
    run: str  # the run that has the model
    reason: str


class RunHeading(Record):
    """Enough to find a run among years of them, without reading each one's trials."""

    id: str
    study: str
    started: float
    finished: float | None
    tracker: str


class Run(Record):
    """One run of a study: all that its report and its MLflow view are made from."""

    id: str  # Prefect's flow run id
    study: Study
    started: float
    finished: float | None = None
    versions: dict[str, str]
    prefect_url: str | None = None
    tracker: str  # tells apart the MLflow stores that runs were meant for
    datasets: list[Dataset] = []
    splits: dict[str, Splits] = {}
    evaluations: list[Evaluation] = []
    changes: Changes | None = None
    champions: dict[str, Champion] = {}

    @property
    def heading(self) -> RunHeading:
        shared = self.model_dump(include={"id", "started", "finished", "tracker"})
        return RunHeading(study=self.study.name, **shared)

    @property
    def trial_counts(self) -> dict[str, int]:
        counts = dict.fromkeys(["computed", "reused", "failed", "skipped"], 0)
        for evaluation in self.evaluations:
            for trial in evaluation.training.trials:
                completed = "reused" if trial.reused else "computed"
                counts[completed if trial.status is Status.COMPLETED else trial.status] += 1
        return counts
