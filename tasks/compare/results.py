"""What a comparison finds. `comparison.json` holds a `Comparison` for each metric."""

from enum import StrEnum

from pydantic import TypeAdapter, field_serializer

from skewbench.algorithms.statistics.paired import Effect, Odds
from skewbench.tasks.records.base import Record

ALPHA = 0.05
# With fewer, not even a method that wins everywhere passes a signed-rank test.
ENOUGH_DATASETS = 6


class Design(StrEnum):
    DATASETS = "datasets"  # each data set is one observation
    SPLITS = "splits"  # one data set; its splits overlap, and the tests correct for that
    UNTESTED = "untested"  # one method, or one score for each


class Versus(Record):
    """A method against the control. If it is worse, z is positive and `effect` negative."""

    z: float | None = None
    p: float | None = None
    adjusted_p: float | None = None  # Hochberg
    holm_p: float | None = None
    wins_ties_losses: tuple[int, int, int] | None = None
    effect: Effect | None = None
    odds: Odds | None = None

    @field_serializer("effect", "odds")
    def _with_names(self, value: Effect | Odds | None) -> dict[str, float] | None:
        return value._asdict() if value else None

    @property
    def is_significant(self) -> bool:
        return self.adjusted_p is not None and self.adjusted_p < ALPHA


class Pair(Record):
    first: str
    second: str
    p: float
    adjusted_p: float  # Holm


class Comparison(Record):
    metric: str
    higher_is_better: bool
    design: Design = Design.UNTESTED
    datasets: list[str] = []
    n_observations: int = 0
    control: str | None = None
    ranks: dict[str, float] = {}  # best first
    means: dict[str, float] = {}
    friedman_p: float | None = None
    iman_davenport_p: float | None = None
    versus_control: dict[str, Versus] = {}
    pairs: list[Pair] = []
    cliques: list[tuple[str, str]] = []  # the ends of runs of methods that no test separates
    left_out: list[str] = []
    verdict: str = ""

    @property
    def leader(self) -> str | None:
        return next(iter(self.ranks), None)


def comparison_json(comparisons: dict[str, Comparison]) -> str:
    return TypeAdapter(dict[str, Comparison]).dump_json(comparisons, indent=2).decode() + "\n"
