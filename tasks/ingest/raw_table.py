"""A table as a file gives it, before its cells are typed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from skewbench.tasks.errors import InputError, counted, listing
from skewbench.tasks.records.dataset import Finding, Kind, ReadingRules
from skewbench.tasks.values.names import unnamed
from skewbench.tasks.values.text import column_name


@dataclass(frozen=True)
class Hints:
    """What is known about a file before it is read."""

    expected: Sequence[str] = ()  # names that mark the header; the label's, if any, comes first
    encoding: str | None = None
    trained: ReadingRules | None = None  # if its rows are for a model, which answers every one

    @cached_property
    def _folded(self) -> set[str]:
        return {column_name(name).casefold() for name in self.expected}

    def count_expected(self, cells: Iterable[str]) -> int:
        return sum(column_name(cell).casefold() in self._folded for cell in cells if self._folded)


@dataclass
class RawTable:
    frame: pd.DataFrame  # indexed by the row numbers that messages give
    kinds: dict[str, Kind] = field(default_factory=dict)  # those that the file declares
    target: str | None = None  # if the file declares it
    label_is_last: bool = False  # by the format's custom
    unused: list[str] = field(default_factory=list)  # declared to be neither input nor output
    decimal: str | None = None  # what the format suggests, if its cells do not show it
    literal: dict[str, list[str]] = field(default_factory=dict)  # declared values, such as NA
    nested: list[str] = field(default_factory=list)  # of lists or records; blank in the frame
    has_header: bool = True
    is_sparse: bool = False  # if a column that is absent holds zeros
    other_names: dict[str, str] = field(default_factory=dict)  # from a second header row
    delimiter: str | None = None
    encoding: str | None = None  # if not Unicode
    findings: list[Finding] = field(default_factory=list)  # which account for all other rows

    def note(self, kind: str, message: str) -> None:
        self.findings.append(Finding(kind=kind, message=message))

    def refuse_nested(self, names: Iterable[str]) -> None:
        if nested := [name for name in names if name in self.nested]:
            raise InputError(
                f"The columns {listing(nested)} hold lists or records, not single values. "
                "When training, --drop leaves a column out."
            )


def column_names(cells: list[str], places: Iterable[int] | None = None) -> list[str]:
    """Header cells as names. A blank one is named by its place."""
    placed = zip(places or range(len(cells)), cells, strict=True)
    names = [column_name(cell) or unnamed(place) for place, cell in placed]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"More than one column is called {listing(twice)}.")
    return names


def from_frame(frame: pd.DataFrame) -> RawTable:
    """For formats that store names and types. Columns of categories are declared to be such."""
    frame = frame.set_axis(column_names([*map(str, frame)]), axis=1)
    frame.index = pd.RangeIndex(1, len(frame) + 1)
    kinds = dict.fromkeys(frame.select_dtypes("category"), Kind.CATEGORICAL)
    return RawTable(frame, kinds, decimal=".")


def ragged(line: int | None, found: int, expected: int, is_last: bool) -> InputError:
    cause = " The file seems to be cut off." if is_last and found < expected else ""
    return InputError(
        f"Row {line} has {counted(found, 'cell')}, where {expected} are expected.{cause}"
    )
