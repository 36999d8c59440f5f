"""A method's scores, and how they moved since the last run."""

from skewbench.tasks.records.base import Record
from skewbench.tasks.records.training import TrainingResult


class Evaluation(Record):
    training: TrainingResult
    scores: dict[str, dict[int, float]]  # by metric, then by split
    confusion: list[list[int]]  # summed over the splits
    precisions: list[float]  # for two classes: the splits' mean, at recalls 0, 0.01, ... 1
    scorable: int = 0  # how many splits have two classes to test on

    @property
    def is_partial(self) -> bool:
        """Whether it has scores, but not on every split that could be scored."""
        return any(len(by_split) < self.scorable for by_split in self.scores.values())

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


class Lead(Record):
    """A run's leader, and its mean score."""

    method: str
    title: str  # of its metric
    score: float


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
    title: str = ""  # of the metric
    differences: list[str] = []  # in words: what else was added, removed or replaced
    compared: int | None = None  # how many mean scores were tested for a move
    lead_before: Lead | None = None
    lead_after: Lead | None = None
