"""Converting cells to a kind, in a given notation. No cell's value depends on another cell."""

from functools import cached_property
from numbers import Real

import numpy as np
import pandas as pd
from pandas.api import types

from skewbench.tasks.errors import InputError
from skewbench.tasks.records.dataset import Kind, Notation
from skewbench.tasks.values import clocks, dates, numbers
from skewbench.tasks.values.text import MISSING, NO_VALUE, as_text, blanked

TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_SAMPLE = 2000
_BITS = {"1": 1.0, "0": 0.0, "1.0": 1.0, "0.0": 0.0}
_ORDERS = {"dmy": "day", "mdy": "month"}
_REMEDY = "Correct or blank it; or, when training, give the column to --categorical or --drop."


class Unreadable(InputError):
    """Some cells are not of their column's kind."""

    cells: pd.Series


class Column:
    """A raw column. Its cells are hashed once at most, and each distinct one is parsed once."""

    def __init__(self, cells: pd.Series) -> None:
        self.cells = cells

    @cached_property
    def _factorized(self) -> tuple[np.ndarray, pd.Index]:
        return pd.factorize(self.cells, use_na_sentinel=False)

    @cached_property
    def distinct(self) -> pd.Series:
        """Each under the number of the first row that has it."""
        codes, values = self._factorized
        last = int(codes.argmax()) if len(codes) else 0  # where the last of them first occurs
        firsts = np.searchsorted(np.maximum.accumulate(codes[: last + 1]), np.arange(len(values)))
        return pd.Series(values, self.cells.index[firsts], name=self.cells.name)

    @cached_property
    def sample(self) -> pd.Series:
        return sample(self.cells)

    def spread(self, parsed: pd.Series) -> pd.Series:
        """From a value for each distinct cell to one for each row."""
        values = parsed.array.take(self._factorized[0])
        return pd.Series(values, self.cells.index, name=self.cells.name, copy=False)


def sample(column: pd.Series) -> pd.Series:
    """Cells from all along the column, leaving out those that hold nothing."""
    if len(column) <= _SAMPLE:
        return written_values(column).dropna()
    starts = range(0, len(column), len(column) // 10)
    spread = pd.concat([column.iloc[at : at + _SAMPLE // 10] for at in starts]).dropna()
    spread = spread if len(spread) >= _SAMPLE // 10 else column.dropna().iloc[: 2 * _SAMPLE]
    return written_values(spread).dropna()


def read_cells(cells: pd.Series, kind: Kind, notation: Notation) -> pd.Series:
    """As floats, dates, categories or text. The index says which row a bad cell is in."""
    if (ready := already_typed(cells, kind)) is not None:
        return ready
    column = Column(cells)
    return column.spread(parse(column.distinct, kind, notation))


def already_typed(column: pd.Series, kind: Kind) -> pd.Series | None:
    if kind is Kind.NUMERIC and types.is_timedelta64_dtype(column):
        return column.dt.total_seconds()
    if kind is Kind.NUMERIC and types.is_numeric_dtype(column):
        return numbers.finite(column.astype(float))
    if kind is Kind.BOOLEAN and types.is_bool_dtype(column.dtype) and column.dtype != "category":
        return column.astype(float)
    if kind is Kind.DATE and types.is_datetime64_any_dtype(column):
        return dates.naive(column)
    return None


def stored_numbers(cells: pd.Series) -> pd.Series:
    """The cells that are numbers already, to which no notation applies; NaN for the rest."""
    if cells.dtype == "category":
        cells = cells.astype(cells.cat.categories.dtype if not cells.hasnans else object)
    if types.is_numeric_dtype(cells):
        return cells.astype(float)
    if cells.dtype != object:
        return pd.Series(np.nan, cells.index)
    is_number = [isinstance(cell, Real) or hasattr(cell, "as_integer_ratio") for cell in cells]
    return cells.where(is_number).astype(float)


def written_values(cells: pd.Series) -> pd.Series:
    """As text, without the ways of writing that a number, a date or a truth is missing."""
    return blanked(as_text(cells), MISSING + NO_VALUE)


def parse(cells: pd.Series, kind: Kind, notation: Notation) -> pd.Series:
    if kind in (Kind.CATEGORICAL, Kind.TEXT):
        text = blanked(as_text(cells), [mark for mark in MISSING if mark not in notation.literal])
        return text.astype("category") if kind is Kind.CATEGORICAL else text
    text = written_values(cells)
    if kind is Kind.BOOLEAN:
        truths = text.str.lower().map(TRUTH | _BITS).astype(float)
        return _checked(text, truths, "true or false")
    if kind is Kind.DATE:
        return _dates(text, notation.date_order)
    stored = stored_numbers(cells)
    return numbers.finite(_numbers(text.mask(stored.notna()), notation).fillna(stored))


def _numbers(text: pd.Series, notation: Notation) -> pd.Series:
    decimal = notation.decimal
    if decimal != "," and (plain := numbers.plain_numbers(text)) is not None:
        return plain
    text = text.mask(text.str.fullmatch(numbers.NOT_FINITE))
    parsed = numbers.parse_numbers(text, decimal or ".")
    if notation.is_clock:
        return _checked(text, parsed.fillna(clocks.parse_clocks(text)), "a time")
    if decimal and parsed.count() == text.count():
        return parsed
    other_mark = "." if decimal == "," else ","
    other = numbers.parse_numbers(text, other_mark)
    if decimal:
        _checked(text, parsed.fillna(other), "a number")
        advice = f"If the whole file is written so, give --decimal {other_mark}"
        return _checked(text, parsed, f"a number with the decimal mark {decimal!r}", advice)
    advice = "Give --decimal , or --decimal . to say which mark is the decimal one."
    # A lone point is a decimal point unless something shows otherwise.
    other = other.where(text.str.contains(",") | parsed.isna())
    return _checked(text, _one_reading(text, parsed, other, advice), "a number")


def _dates(text: pd.Series, order: str | None) -> pd.Series:
    parsed = dates.parse_dates(text, order or "dmy")
    if order and parsed.count() == text.count():
        return parsed
    other_order = "dmy" if order == "mdy" else "mdy"
    other = dates.parse_dates(text.mask(dates.is_dotted(text)), other_order)
    if order:
        _checked(text, parsed.fillna(other), "a date")
        advice = f"If the whole file is written so, give --date-order {other_order}."
        return _checked(text, parsed, f"a date with the {_ORDERS[order]} first", advice)
    advice = "Write dates as 2024-01-31, or give --date-order dmy or mdy."
    return _checked(text, _one_reading(text, parsed, other, advice), "a date")


def _one_reading(text: pd.Series, first: pd.Series, second: pd.Series, advice: str) -> pd.Series:
    differs = (first != second) & first.notna() & second.notna()
    if differs.any():
        raise InputError(f"{first_cell(text[differs])}, which can be read in two ways. {advice}")
    return first.fillna(second)


def _checked(text: pd.Series, parsed: pd.Series, expected: str, advice: str = _REMEDY) -> pd.Series:
    if len(failed := text[parsed.isna() & text.notna()]):
        cause = f"which is not {expected} as the column's other cells are"
        error = Unreadable(f"{first_cell(failed)}, {cause}. {advice}")
        error.cells = failed
        raise error
    return parsed


def first_cell(text: pd.Series) -> str:
    return f"In row {text.index[0]}, column {text.name!r} holds {text.iloc[0][:60]!r}"
