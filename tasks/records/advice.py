"""What a data set's chosen model will do on new rows, and how it did on some."""

from skewbench.tasks.records.base import Record

Interval = tuple[float, float]


class Check(Record):
    """A model against rows that it has not seen. `skewbench score --json` prints one."""

    rows: int
    labelled_rows: int = 0
    metrics: dict[str, float] = {}
    usual: dict[str, float] = {}  # on training's held-out rows
    expected: dict[str, Interval] = {}  # for this many rows
    fallen: list[str] = []  # the metrics for which it counts as decayed
    decayed: bool = False
    classes: list[str] = []
    positive: str | None = None
    confusion: list[list[int]] = []
    drift: dict[str, float] = {}  # the most drifted column first
    drifted: list[str] = []
    remarks: list[str] = []


class Catch(Record):
    """One class, counted in the table's own rows."""

    label: str
    rows: int
    caught: float
    false_alarms: float
    caught_between: Interval
    false_alarms_between: Interval


class TradeOffPoint(Record):
    threshold: float
    flagged: float  # as a share of the rows
    recall: float


class CalibrationBin(Record):
    predicted: float
    observed: float
    between: Interval


class Advice(Record):
    method: str
    catches: list[Catch]  # the positive class; or, of more, each from the rarest on
    goal: str | None = None  # in words
    threshold: float | None = None
    best_precision: float | None = None  # of any method, if none can meet the goal
    trade_off: list[TradeOffPoint] = []
    calibration: list[CalibrationBin] = []
    importances: dict[str, float] = {}  # the largest first
    suspect: str | None = None  # a column that carries nearly everything
    latest: Check | None = None  # on the latest rows, after training on the others
    latest_trial: str | None = None  # its key
    on_file: Check | None = None
