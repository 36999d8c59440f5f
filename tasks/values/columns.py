"""Deciding what kind a column is, and converting it to that kind."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from pandas.api import types

from skewbench.tasks.errors import InputError
from skewbench.tasks.records.dataset import Kind, Notation
from skewbench.tasks.values import dates, numbers
from skewbench.tasks.values.text import NO_VALUE, as_text, blanked

_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_SAMPLE = 2000
# Past this share of numbers or dates, the other cells are slips and not categories.
_NEARLY_ALL = 0.95
_FEW_VALUES = 20


def sample(column: pd.Series) -> pd.Series:
    """Cells from all along the column, leaving out those that hold nothing."""
    starts = range(0, len(column), max(_SAMPLE // 10, len(column) // 10))
    spread = pd.concat(
        [column.iloc[:0], *(column.iloc[at : at + _SAMPLE // 10] for at in starts)]
    ).dropna()
    spread = (
        spread
        if len(spread) >= min(len(column), _SAMPLE // 10)
        else column.dropna().iloc[: 2 * _SAMPLE]
    )
    return blanked(blanked(as_text(spread)), NO_VALUE).dropna()


def infer_notation(frame: pd.DataFrame) -> Notation:
    """The decimal mark and date order that the table's text shows, where it shows just one."""
    texts = [sample(frame[name]) for name in frame if types.is_string_dtype(frame[name].dtype)]
    if not texts:
        return Notation()
    # Cells of all columns at once would let one column of prose outvote the numbers.
    marks = {_decimal_of(text) for text in texts} - {None}
    orders = {dates.order_evidence(pd.concat(texts))} - {None}
    return Notation(
        decimal=marks.pop() if len(marks) == 1 else None,
        date_order=orders.pop() if orders else None,
    )


def _decimal_of(text: pd.Series) -> str | None:
    if numbers.plain_numbers(text) is None:
        return numbers.decimal_evidence(text)
    could_be_thousands = text.str.fullmatch(r"[-+]?(?:[1-9]\d{0,2}\.\d{3}|\d+)")
    return None if could_be_thousands.all() else "."


def infer_kind(column: pd.Series) -> Kind:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return Kind.CATEGORICAL
    if types.is_bool_dtype(column):
        return Kind.BOOLEAN
    if types.is_numeric_dtype(column):
        return Kind.NUMERIC
    if types.is_datetime64_any_dtype(column):
        return Kind.DATE
    cells = sample(column)
    distinct, enough = cells.drop_duplicates(), _NEARLY_ALL
    if len(distinct) <= _FEW_VALUES:
        # So few that one odd value anywhere decides, as "5more" does among 2, 3 and 4.
        cells = distinct = sample(pd.Series(column.unique()))
        enough = 1.0 if len(distinct) <= _FEW_VALUES else enough
    if numbers.plain_numbers(cells) is not None:
        return Kind.NUMERIC
    if distinct.str.lower().isin(_TRUTH).all():
        return Kind.BOOLEAN
    if dates.looks_like_date(cells).mean() >= enough:
        return Kind.DATE
    if numbers.are_numbers(cells).mean() >= enough:
        return Kind.NUMERIC
    has_sentences = cells.str.count(r"\s+").mean() >= 2
    is_varied = len(distinct) > min(max(50, len(cells) / 10), max(_FEW_VALUES, len(cells) / 2))
    return Kind.TEXT if has_sentences and is_varied else Kind.CATEGORICAL


def convert(column: pd.Series, kind: Kind, notation: Notation) -> pd.Series:
    """As floats, dates, categories or text. The index says which row a bad cell is in."""
    if kind in (Kind.NUMERIC, Kind.BOOLEAN) and types.is_numeric_dtype(column):
        return numbers.finite(column.astype(float))
    if kind is Kind.DATE and types.is_datetime64_any_dtype(column):
        return dates.naive(column)
    codes, cells = pd.factorize(column, use_na_sentinel=False)
    # Each distinct cell is parsed once, under the number of the first row that has it.
    firsts = np.searchsorted(np.maximum.accumulate(codes), np.arange(len(cells)))
    parsed = _parse(pd.Series(cells, column.index[firsts], name=column.name), kind, notation)
    parsed = parsed.astype("category") if kind is Kind.CATEGORICAL else parsed
    return pd.Series(parsed.array.take(codes), column.index, name=column.name)


def _parse(column: pd.Series, kind: Kind, notation: Notation) -> pd.Series:
    text = blanked(as_text(column))
    if kind in (Kind.CATEGORICAL, Kind.TEXT):
        return text
    text = blanked(text, NO_VALUE)
    if kind is Kind.BOOLEAN:
        truths = _TRUTH | {"1": 1.0, "0": 0.0}
        return _checked(text, text.str.lower().map(truths).astype(float), "true or false")
    if kind is Kind.DATE:
        order = dates.order_evidence(text) or notation.date_order
        advice = "Write dates as 2024-01-31, or give --date-order dmy or mdy."
        return _checked(
            text, _one_reading(text, dates.parse_dates, order, ("dmy", "mdy"), advice), "a date"
        )
    if notation.decimal != "," and (plain := numbers.plain_numbers(text)) is not None:
        return numbers.finite(plain)
    decimal = numbers.decimal_evidence(text) or notation.decimal
    advice = "Give --decimal , or --decimal . to say which mark is the decimal one."
    parsed = _one_reading(text, numbers.parse_numbers, decimal, (".", ","), advice)
    return numbers.finite(_checked(text, parsed, "a number"))


def _one_reading(
    text: pd.Series,
    parse: Callable[[pd.Series, str], pd.Series],
    known: str | None,
    options: tuple[str, str],
    advice: str,
) -> pd.Series:
    """Parse in the known way; if none is known, both ways must agree."""
    if known:
        return parse(text, known)
    first, second = (parse(text, option) for option in options)
    differs = (first != second) & first.notna() & second.notna()
    if differs.any():
        raise InputError(f"{_cell(text, differs)}, which can be read in two ways. {advice}")
    return first.fillna(second)


def _checked(text: pd.Series, parsed: pd.Series, expected: str) -> pd.Series:
    failed = parsed.isna() & text.notna()
    if failed.any():
        raise InputError(
            f"{_cell(text, failed)}, which is not {expected} as the column's other cells are. "
            "Correct or blank it; or, when training, give the column to --categorical or --drop."
        )
    return parsed


def _cell(text: pd.Series, which: pd.Series) -> str:
    first = text[which].iloc[:1]
    return f"In row {first.index[0]}, column {text.name!r} holds {first.iloc[0][:60]!r}"
