"""Dates in any one format per column."""

import warnings

import pandas as pd
from pandas.tseries.api import guess_datetime_format

_LOOKS_LIKE_DATE = (
    r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|\d{1,2}[-/.] ?\d{1,2}[-/.] ?(?:\d{4}|\d{2})(?:$|[ ,T])"
    r"|\d{1,2}\.?[- ][A-Za-z]{3,9}\.?,?[- ]\d{2,4}|[A-Za-z]{3,9}\.? \d{1,2},? \d{4}"
)


def looks_like_date(text: pd.Series) -> pd.Series:
    return text.str.match(f"(?:{_LOOKS_LIKE_DATE})")


def parse_dates(text: pd.Series, order: str) -> pd.Series:
    """Dates, with day and month in this order where they are not named; NaT for other cells."""
    codes, cells = pd.factorize(text)
    if not len(cells):
        return naive(pd.to_datetime(text))
    if cells.str.match(r"\d{4}[-/.]").any():
        pattern: str | None = "ISO8601"
    else:
        with warnings.catch_warnings(action="ignore"):
            pattern = guess_datetime_format(cells[0], dayfirst=order == "dmy")
    dates = pd.to_datetime(cells, format=pattern or "ISO8601", errors="coerce", utc=True)
    if dates.hasnans:
        dayfirst = order == "dmy" and pattern != "ISO8601"
        dates = pd.to_datetime(cells, format="mixed", dayfirst=dayfirst, errors="coerce", utc=True)
    return naive(pd.Series(dates.take(codes, fill_value=pd.NaT), index=text.index, name=text.name))


def naive(dates: pd.Series) -> pd.Series:
    """In UTC and microseconds, so that equal dates are stored alike."""
    return pd.to_datetime(dates, utc=True).dt.tz_localize(None).dt.as_unit("us")


def order_evidence(text: pd.Series) -> str | None:
    """The order of day and month, if some cell such as 25/01/2024 shows it."""
    cells = text.drop_duplicates()
    day, small, year = r"(?:1[3-9]|[23]\d)", r"(?:0?\d|1[012])", r"[-/.] ?(?:\d{4}|\d{2})\b"
    if cells.str.match(rf"{day}[-/.] ?{small}{year}|{small}\. ?{small}\. ?\d{{4}}").any():
        return "dmy"
    return "mdy" if cells.str.match(rf"{small}[-/]{day}{year}").any() else None
