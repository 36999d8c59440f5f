"""A data set, and what was found when it was read."""

from enum import StrEnum

from skewbench.tasks.records.base import Record


class Kind(StrEnum):
    NUMERIC = "numeric"
    CATEGORICAL = "categorical"
    BOOLEAN = "boolean"
    DATE = "date"
    TEXT = "text"


class Span(Record):
    """The sizes of a column's numbers."""

    least: float
    most: float
    is_whole: bool


class Notation(Record):
    """How a file, or one of its columns, writes its values, where that is known."""

    decimal: str | None = None
    date_order: str | None = None
    is_clock: bool = False  # times of day or durations, which are read as seconds
    literal: list[str] = []  # declared categories that would otherwise mean "missing"
    gap: str | None = None  # the category, or "" for none, that a blank cell and None both mean
    thousands: Span | None = None  # if it writes numbers such as 9.500 for 9500
    is_firm: bool = True  # not in models of format 1, which know only their table's usual one


class ReadingRules(Record):
    """How a table was read. Its models read new rows in the same way."""

    notations: dict[str, Notation] = {}  # of each feature
    columns: list[str] = []  # all of them in the file's order, for rows that come without names
    target: str | None = None
    has_header: bool = True
    is_sparse: bool = False
    other_names: dict[str, str] = {}  # what a second header row calls a column
    delimiter: str | None = None
    encoding: str | None = None  # if not Unicode
    blank_shares: dict[str, float] = {}  # of the features that had gaps


class Finding(Record):
    kind: str
    message: str
    columns: list[str] = []

    @property
    def is_notable(self) -> bool:
        """Whether the table was taken in a way that the user may not have meant."""
        return self.kind not in ("gaps", "tiny_class", "layout")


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
    rules: ReadingRules = ReadingRules()
    findings: list[Finding] = []
    rows_digest: str  # equal for tables with the same rows, however they are ordered or typed
    ranked: bool = True
    given_splits: int = 0  # how many its files give; the stored table has a column for each
    label_noise: float = 0.0  # the share of training labels that its splits flip
    identifiers: list[str] = []
    order: str | None = None  # the date, or the id that counts up, which says what came last
    row_names: str = ""  # the digest of a table of each row's number, ids and place in that order

    @property
    def tables(self) -> list[str]:
        """The digests of its files in the workspace."""
        return [self.digest, *filter(None, [self.row_names])]

    @property
    def is_users_own(self) -> bool:
        """As opposed to a benchmark's, whose model nobody will use."""
        return not (self.credit or self.given_splits > 1 or self.label_noise)

    @property
    def positive_number(self) -> int | None:
        return None if self.positive is None else list(self.classes).index(self.positive)
