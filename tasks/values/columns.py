"""Deciding what kind a column is, and in which notation it is written."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from pandas.api import types

from skewbench.tasks.records.dataset import Kind, Notation, Span
from skewbench.tasks.values import cells as reading
from skewbench.tasks.values import clocks, dates, numbers
from skewbench.tasks.values.text import NONE, blanked

# Past this share of numbers or dates, the other cells are slips and not categories.
_NEARLY_ALL = 0.95
_FEW_VALUES = 20
_COULD_BE_THOUSANDS = r"[-+]?[1-9]\d{0,2}\.\d{3}"


def infer_notation(columns: Iterable[reading.Column]) -> Notation:
    """The decimal mark and date order that the table's text shows, where it shows just one."""
    texts = [each.sample.drop_duplicates() for each in columns if each.cells.dtype.kind == "O"]
    if not texts:
        return Notation()
    # Cells of all columns at once would let one column of prose outvote the numbers.
    marks = {_decimal_of(text) for text in texts if _has_digits(text)} - {None}
    orders = {dates.order_evidence(pd.concat(texts))} - {None}
    return Notation(
        decimal=marks.pop() if len(marks) == 1 else None,
        date_order=orders.pop() if orders else None,
    )


def _has_digits(text: pd.Series) -> bool:
    """Most columns of categories have none, and are spared the slower tests."""
    return bool(text.str.contains(r"\d").any())


def _decimal_of(text: pd.Series) -> str | None:
    if numbers.plain_numbers(text) is None:
        return numbers.decimal_evidence(text)
    could_be_thousands = text.str.fullmatch(rf"(?:{_COULD_BE_THOUSANDS}|[-+]?\d+)")
    return None if could_be_thousands.all() else "."


def infer_kind(raw: reading.Column) -> Kind:
    column = raw.cells
    if types.is_bool_dtype(column):
        return Kind.BOOLEAN
    if types.is_numeric_dtype(column) or types.is_timedelta64_dtype(column):
        return Kind.NUMERIC
    if types.is_datetime64_any_dtype(column):
        return Kind.DATE
    counts, enough = raw.sample.value_counts(), _NEARLY_ALL
    if len(counts) <= _FEW_VALUES:
        # So few that one odd value anywhere decides, as "5more" does among 2, 3 and 4.
        counts = reading.sample(raw.distinct).value_counts()
        enough = 1.0 if len(counts) <= _FEW_VALUES else enough
    distinct, n_cells = pd.Series(counts.index), counts.sum()

    def mean(measure: pd.Series) -> float:
        return float(np.average(measure, weights=counts))

    if numbers.plain_numbers(distinct) is not None:
        return Kind.NUMERIC
    if distinct.str.lower().isin(reading.TRUTH).all():
        return Kind.BOOLEAN
    if _has_digits(distinct):
        if mean(dates.looks_like_date(distinct)) >= enough:
            return Kind.DATE
        if any(
            mean(are(distinct)) >= enough for are in (numbers.are_numbers, clocks.looks_like_clock)
        ):
            return Kind.NUMERIC
    has_sentences = mean(distinct.str.count(r"\s+")) >= 2
    is_varied = len(distinct) > min(max(50, n_cells / 10), max(_FEW_VALUES, n_cells / 2))
    return Kind.TEXT if has_sentences and is_varied else Kind.CATEGORICAL


def convert(column: pd.Series, kind: Kind, notation: Notation) -> pd.Series:
    return read_column(reading.Column(column), kind, notation)[0]


def read_column(raw: reading.Column, kind: Kind, usual: Notation) -> tuple[pd.Series, Notation]:
    """The typed column, and its notation: what its cells show, or else the table's usual one."""
    column = raw.cells
    if (ready := reading.already_typed(column, kind)) is not None:
        return ready, usual.model_copy(update={"is_clock": types.is_timedelta64_dtype(column)})
    if kind is Kind.NUMERIC and usual.decimal == "." and column.dtype == "str":
        plain = numbers.plain_numbers(blanked(column))
        if plain is not None:
            return numbers.finite(plain), usual
    cells = raw.distinct
    notation = usual.model_copy(update=_shown(cells, kind, usual))
    parsed = reading.parse(cells, kind, notation)
    if kind is Kind.NUMERIC and notation.decimal == ",":
        notation = notation.model_copy(update={"thousands": _thousands(cells, parsed)})
    elif kind in (Kind.CATEGORICAL, Kind.TEXT):
        notation = notation.model_copy(update={"gap": _gap(parsed, kind, notation.literal)})
    return raw.spread(parsed), notation


def _shown(cells: pd.Series, kind: Kind, usual: Notation) -> dict[str, object]:
    if kind is Kind.DATE:
        order = dates.order_evidence(reading.written_values(cells))
        return {"date_order": order or usual.date_order}
    if kind is not Kind.NUMERIC:
        return {}
    text = reading.written_values(cells[reading.stored_numbers(cells).isna()]).dropna()
    if usual.decimal != "," and numbers.plain_numbers(text) is not None:
        return {"decimal": "." if text.str.contains(".", regex=False).any() else usual.decimal}
    if clocks.looks_like_clock(reading.sample(text)).mean() > 0.5:
        return {"is_clock": True}
    return {"decimal": numbers.decimal_evidence(text) or usual.decimal}


def _gap(values: pd.Series, kind: Kind, literal: list[str]) -> str:
    """What a blank cell stands for, given that pandas makes a blank of None and of NA."""
    lost = [NONE, *([] if values.hasnans else [mark for mark in literal if mark != "?"])]
    if kind is not Kind.CATEGORICAL:
        return ""
    return next((mark for mark in lost if (values.cat.categories == mark).any()), "")


def _thousands(cells: pd.Series, parsed: pd.Series) -> Span | None:
    if not reading.written_values(cells).str.fullmatch(_COULD_BE_THOUSANDS).any():
        return None
    sizes = parsed.abs()[lambda size: size > 0]
    return Span(least=sizes.min(), most=sizes.max(), is_whole=(sizes % 1 == 0).all())
