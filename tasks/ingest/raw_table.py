"""A table as a file gives it, before its cells are typed."""

from collections import Counter
from dataclasses import dataclass, field

import pandas as pd

from skewbench.tasks.errors import InputError, counted, listing
from skewbench.tasks.records.dataset import Kind
from skewbench.tasks.values.text import column_name


@dataclass
class RawTable:
    frame: pd.DataFrame  # indexed by the row numbers that messages give
    kinds: dict[str, Kind] = field(default_factory=dict)  # those that the file declares
    target: str | None = None  # if the file declares it
    label_is_last: bool = False  # by the format's custom
    unused: list[str] = field(default_factory=list)  # declared to be neither input nor output
    decimal: str | None = None  # what the format suggests, if its cells do not show it


def column_names(cells: list[str]) -> list[str]:
    """Header cells as names. A blank one is named by its place."""
    names = [column_name(cell) or f"column_{at}" for at, cell in enumerate(cells, 1)]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"More than one column is called {listing(twice)}.")
    return names


def ragged(line: int | None, found: int, expected: int, is_last: bool) -> InputError:
    cause = " The file seems to be cut off." if is_last and found < expected else ""
    return InputError(
        f"Row {line} has {counted(found, 'cell')}, where {expected} are expected.{cause}"
    )
