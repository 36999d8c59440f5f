"""A method's scores, and how they moved since the last run."""

from skewbench.tasks.records.base import Record
from skewbench.tasks.records.training import TrainingResult


class Evaluation(Record):
    training: TrainingResult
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
