"""A data set, and what was found when it was read."""

from enum import StrEnum

from skewbench.tasks.records.base import Record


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
    has_copies: bool = False  # if so, the stored table says which rows must stay together
    notation: Notation = Notation()
    findings: list[Finding] = []
    rows_digest: str  # equal for tables with the same rows, however they are ordered or typed
    ranked: bool = True

    @property
    def positive_number(self) -> int | None:
        return None if self.positive is None else list(self.classes).index(self.positive)
