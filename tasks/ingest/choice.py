"""Which of several tables, in an archive or a workbook, is meant."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from skewbench.tasks.errors import InputError, listing
from skewbench.tasks.ingest.labels import LABEL_NAMES
from skewbench.tasks.ingest.limits import TooLarge
from skewbench.tasks.ingest.raw_table import Hints, RawTable


class _Merit(NamedTuple):
    is_table: bool
    has_target: bool
    n_expected: int
    size: int


def choose_table(
    names: Collection[str], read: Callable[[str], RawTable], hints: Hints, container: str
) -> RawTable:
    """The one that has the target, or else the only one. The choice is reported."""
    if len(names) == 1:
        return read(*names)
    best, chosen, tied, faults = None, None, list[str](), list[str]()
    for name in names:
        try:
            table = read(name)
        except TooLarge:
            raise
        except InputError as error:
            faults.append(f"{name!r} was not read. {error}")
            continue
        merit = _merit(table, hints)
        if best is None or merit > best:
            best, chosen, tied = merit, table, []
        if merit == best:
            tied.append(name)
    # Without the target to show otherwise, the one that could not be read may be the one meant.
    if best is None or chosen is None or (faults and not best.has_target):
        cause = f"No table in the {container} has the --target column."
        raise InputError(" ".join([cause, *faults[:3]]) if faults else "It holds no table.")
    if len(tied) > 1:
        raise InputError(
            f"The {container} should hold one table with the --target column, but {listing(tied)} "
            "fit equally well. Save the one that you want by itself."
        )
    chosen.note("choice", " ".join([f"{tied[0]!r} was taken from the {container}.", *faults[:3]]))
    return chosen


def _merit(table: RawTable, hints: Hints) -> _Merit:
    names = [*table.frame, *table.other_names.values()]
    target = Hints(hints.expected[:1] or sorted(LABEL_NAMES))
    rows, columns = table.frame.shape
    # Notes make one column, and a sample of answers has two: an id and the label.
    size = min(columns, 3) * (rows > 0)
    return _Merit(size > 1, target.count_expected(names) > 0, hints.count_expected(names), size)
