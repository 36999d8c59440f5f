"""What a comparison finds. `comparison.json` holds a `Comparison` for each metric."""

from enum import StrEnum
from typing import Self

from pydantic import TypeAdapter, field_serializer

from skewbench.algorithms.scoring import METRICS
from skewbench.algorithms.statistics.paired import Effect, Odds
from skewbench.tasks.records.base import Record

# With fewer, not even a method that wins everywhere passes a signed-rank test.
ENOUGH_DATASETS = 6
UNDECIDED = "no evidence"


def metric_title(metric: str, is_binary: bool = False) -> str:
    if is_binary and metric == "mauc":
        return "AUC"
    return METRICS[metric].title if metric in METRICS else metric


class Design(StrEnum):
    DATASETS = "datasets"  # each source table is one observation
    SPLITS = "splits"  # one data set; its splits overlap, and the tests correct for that
    UNTESTED = "untested"  # one method, or one score for each


class Versus(Record):
    """A method against the control, by the papers' tests. No claim rests on these.

    If the method is worse, z is positive and `effect` negative.
    """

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


class Pair(Record):
    first: str
    second: str
    p: float
    adjusted_p: float  # Holm
    # Claims rest on these. They allow for few rare rows, or for cuts of one table.
    capped_p: float
    gap: float  # by how much the first is better, on average
    margin: float  # half the width of the gap's 95% interval
    rank_sums: tuple[float, float] | None = None  # over data sets: R+ for the first, and R-

    @property
    def shown_p(self) -> float:
        """Beside rank sums, the p that follows from them."""
        return self.p if self.rank_sums else self.capped_p

    def turned(self) -> Self:
        """With its gap and its rank sums as the second method sees them."""
        sums = self.rank_sums and self.rank_sums[::-1]
        return self.model_copy(update={"gap": -self.gap, "rank_sums": sums})


class Chance(Record):
    """The leader beside guessing, on a metric for which it is known what guessing scores."""

    metric: str
    level: float
    score: float
    is_beaten: bool


class Comparison(Record):
    metric: str
    higher_is_better: bool
    is_binary: bool = False  # whether every data set is known to have two classes
    design: Design = Design.UNTESTED
    datasets: list[str] = []
    n_observations: int = 0  # source tables or, on one data set, splits
    control: str | None = None
    ranks: dict[str, float] = {}  # best first
    means: dict[str, float] = {}
    beats: list[tuple[str, str]] = []  # all that is claimed, as (better, worse)
    lead_is_real: bool = False  # whether the leader beats every other method
    intervals: dict[str, tuple[float, float]] = {}  # 95%, of the means on a single data set
    chance: Chance | None = None
    friedman_p: float | None = None
    iman_davenport_p: float | None = None
    versus_control: dict[str, Versus] = {}
    pairs: list[Pair] = []
    cliques: list[tuple[str, str]] = []  # the ends of runs of methods of which none beats another
    left_out: list[str] = []
    verdict: str = ""

    @property
    def title(self) -> str:
        return metric_title(self.metric, self.is_binary)

    @property
    def leader(self) -> str | None:
        return next(iter(self.ranks), None)

    @property
    def has_cuts(self) -> bool:
        """Whether some of its data sets come from one table."""
        return self.n_observations < len(self.datasets)

    def with_notes(self, notes: list[str]) -> Self:
        """`notes` say what was left out before it was made."""
        return self.model_copy(update={"left_out": notes + self.left_out})

    def peers(self, method: str) -> list[str]:
        """The others that it neither beats nor is beaten by."""
        return [other for other in self.ranks if self.standing(other, method) == UNDECIDED]

    def standing(self, method: str, other: str) -> str:
        """What is claimed of `method` beside `other`, in a word or two."""
        if method == other:
            return ""
        if (method, other) in self.beats:
            return "better"
        return "worse" if (other, method) in self.beats else UNDECIDED

    def pairs_of(self, method: str) -> dict[str, Pair]:
        """By the other method, with each gap turned to be the other's gain over `method`."""
        ahead = {pair.first: pair for pair in self.pairs if pair.second == method}
        return ahead | {pair.second: pair.turned() for pair in self.pairs if pair.first == method}


def comparison_json(comparisons: dict[str, Comparison]) -> str:
    return TypeAdapter(dict[str, Comparison]).dump_json(comparisons, indent=2).decode() + "\n"
