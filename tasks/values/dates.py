"""Dates. Given the order of day and month, each cell is read by itself."""

import pandas as pd

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}\.?"
_NAMED_MONTH = rf"\d{{1,2}}\.?[- ]{_MONTH},?[- ]\d{{2,4}}|{_MONTH} \d{{1,2}},? \d{{4}}"
_YEAR_FIRST = r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}"
_YEAR_LAST = r"(\d{1,2})[-/.] ?(\d{1,2})[-/.] ?(\d{4}|\d{2})(?:$|,? +|[,T])"
_DOTTED = r"(?:0?\d|1[012])\. ?(?:0?\d|1[012])\. ?\d{4}"
# None of these can take a cell in two ways. They spare most cells the slow general parser.
_FORMATS = ["ISO8601", "%Y-%m-%d %I:%M %p", "%Y-%m-%d %I:%M:%S %p"]
_FORMATS += [
    day + time
    for day in ("%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y")
    for time in ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
]
_PROBED = 20


def looks_like_date(text: pd.Series) -> pd.Series:
    return text.str.match(f"(?:{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED_MONTH})")


def parse_dates(text: pd.Series, order: str) -> pd.Series:
    """Dates, with day and month in this order where they are not named; NaT for other cells."""
    left = _year_first(text.reset_index(drop=True), order).dropna()
    left = left[left.str.match(r"[A-Za-z]*\W*\d")]  # pandas would read "now" and "today"
    dates = pd.Series(pd.NaT, range(len(text)), "datetime64[us]", text.name)
    for pattern in [*_FORMATS, "mixed"]:
        if pattern == "mixed":
            left = left[left.str.match(f"(?:{_YEAR_FIRST}|{_NAMED_MONTH})")]
            # The general parser would swap an impossible month with the day.
            left = left[~left.str.match(r"\d{4}[-/.](?:1[3-9]|[2-9]\d)")]
        elif pattern != "ISO8601" and _read(left.iloc[:_PROBED], pattern).empty:
            continue
        found = _read(left, pattern)
        dates[found.index] = found
        if (left := left.drop(found.index)).empty:
            break
    return dates.set_axis(text.index)


def _year_first(text: pd.Series, order: str) -> pd.Series:
    is_turned = text.str.match(_YEAR_LAST)
    if not is_turned.any():
        return text
    iso = r"\3-\2-\1 " if order == "dmy" else r"\3-\1-\2 "
    turned = text.str.replace(f"^{_YEAR_LAST}", iso, regex=True).str.rstrip()
    # Years of two digits run from 1969 to 2068, as in POSIX.
    turned = turned.str.replace(r"^(69|[789]\d)-", r"19\1-", regex=True)
    return text.mask(is_turned, turned.str.replace(r"^(\d\d)-", r"20\1-", regex=True))


def _read(text: pd.Series, pattern: str) -> pd.Series:
    return naive(pd.to_datetime(text, format=pattern, errors="coerce", utc=True)).dropna()


def naive(dates: pd.Series) -> pd.Series:
    """In UTC and microseconds, so that equal dates are stored alike."""
    return pd.to_datetime(dates, utc=True).dt.tz_localize(None).dt.as_unit("us")


def is_dotted(text: pd.Series) -> pd.Series:
    """Dates such as 01.02.2024 have the day first wherever they are written."""
    return text.str.match(_DOTTED)


def order_evidence(text: pd.Series) -> str | None:
    """The order of day and month, if some cell such as 25/01/2024 shows it."""
    cells = text.drop_duplicates()
    day, small, year = r"(?:1[3-9]|[23]\d)", r"(?:0?\d|1[012])", r"[-/.] ?(?:\d{4}|\d{2})\b"
    if cells.str.match(rf"{day}[-/.] ?{small}{year}").any():
        return "dmy"
    if cells.str.match(rf"{small}[-/.] ?{day}{year}").any():
        return "mdy"
    return "dmy" if is_dotted(cells).any() else None
