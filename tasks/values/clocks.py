"""Times of day and durations, as seconds."""

import pandas as pd

_DAYS = r"(?P<days>-?\d+) days?,? ?\+?"
_TIME = (
    r"(?P<hours>\d+):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?"
    r"(?: ?(?P<half>[AaPp])[Mm])?"
)
_SECONDS = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}


def looks_like_clock(text: pd.Series) -> pd.Series:
    return text.str.fullmatch(f"(?:{_DAYS})?{_TIME}")


def parse_clocks(text: pd.Series) -> pd.Series:
    """Seconds for cells such as 14:05, 2:05 PM and 1 days 02:00:00, and NaN for any other."""
    parts = text.str.extract(f"^(?:{_DAYS})?(?:{_TIME})?$")
    half = parts.pop("half").str.lower()
    parts = parts.astype(float)
    parts["hours"] = parts["hours"].mask(half.notna(), parts["hours"] % 12 + 12 * (half == "p"))
    return (parts * pd.Series(_SECONDS)).sum(axis=1, min_count=1).rename(text.name)
