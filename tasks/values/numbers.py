"""Numbers with decimal commas, thousands marks, currency signs and percents."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

# Any other three letters make a code, such as ABC 100.
_CURRENCY = (
    "(?:AED|ARS|AUD|BDT|BGN|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|HKD|HUF|IDR|ILS|INR|ISK"
    "|JPY|KES|KRW|MXN|MYR|NGN|NOK|NZD|PEN|PHP|PKR|PLN|RMB|RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH"
    "|USD|VND|ZAR)"
)
_DRESSING = f"[$\u20ac\xa3\xa5%]|^{_CURRENCY} | {_CURRENCY}$"
_COULD_BE_NUMBER = r"(?:[A-Z]{3} )?[^A-Za-z]*\d[^A-DF-Za-df-z]*(?: [A-Z]{3})?"
_FIRST_SEEN = 200
NOT_FINITE = r"(?i)[-+]?(?:inf|infinity|nan)"
_SPACES = "[ '\xa0\u202f\u2009\u2019]"


def plain_numbers(text: pd.Series) -> pd.Series | None:
    """The quick way, for a column that holds nothing but numbers such as -1.5e3."""
    with suppress(pa.ArrowInvalid):
        pa.array(text.iloc[:5]).cast(pa.float64())  # a cast is slow to fail, so try a little first
        values = pa.array(text).cast(pa.float64()).to_numpy(zero_copy_only=False)
        return pd.Series(values, index=text.index, name=text.name)
    return None


def parse_numbers(text: pd.Series, decimal: str) -> pd.Series:
    """Numbers written with this decimal mark, and NaN for any other cell."""
    point, thousands = (r"\.", ",") if decimal == "." else (",", r"\.")
    if (undressed := _undressed(text, decimal)) is not None:
        return undressed
    bare = text.str.replace(_DRESSING, "", regex=True).str.strip().str.replace("\u2212", "-")
    bare = bare.str.replace(r"^\((.*)\)$|^([^-]+)-$", r"-\1\2", regex=True)
    mark = f"(?:{thousands}|{_SPACES})"
    whole = rf"(?:[1-9]\d{{0,2}}(?:{mark}\d{{2,3}})*{mark}\d{{3}}|\d+)"
    is_number = bare.str.fullmatch(rf"[-+]?(?:{whole}(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?")
    digits = bare.where(is_number).str.replace(mark, "", regex=True).str.replace(decimal, ".")
    numbers = plain_numbers(digits)
    assert numbers is not None
    return numbers


def _undressed(text: pd.Series, decimal: str) -> pd.Series | None:
    """The quick way, for cells that have no mark but the decimal one."""
    if decimal == ".":
        return plain_numbers(text)
    if text.str.contains(".", regex=False).any():
        return None
    return plain_numbers(text.str.replace(",", "."))


def are_numbers(text: pd.Series) -> pd.Series:
    """Whether each cell is a number under either decimal mark."""
    found = text.str.fullmatch(r"-?\d+(?:[.,]\d+)?").to_numpy(copy=True)
    if not found.all():
        # A dash or a slash between digits makes a date or a range.
        could_be = text.str.fullmatch(_COULD_BE_NUMBER)
        unsure = (could_be & ~text.str.contains(r"\d[-/:]\d")).to_numpy() & ~found
        if len(rest := text[unsure]):
            found[unsure] = parse_numbers(rest, ".").notna() | parse_numbers(rest, ",").notna()
    return pd.Series(found, text.index)


def may_be_rounded(numbers: np.ndarray) -> bool:
    """Whether some are so large that a float cannot tell neighbouring whole numbers apart."""
    return bool(np.fmax.reduce(np.abs(numbers), initial=0) >= 2**53)


def finite(numbers: pd.Series) -> pd.Series:
    """Infinities count as missing, since no method can use them."""
    is_infinite = np.isinf(numbers.to_numpy())
    return numbers.mask(is_infinite) if is_infinite.any() else numbers


def decimal_evidence(text: pd.Series) -> str | None:
    """The one decimal mark under which more of these cells are numbers, if most are."""
    marked = text[text.str.contains("[.,]")]
    return _fitter_mark(marked.iloc[:_FIRST_SEEN]) or _fitter_mark(marked)


def _fitter_mark(marked: pd.Series) -> str | None:
    if not (marked := marked.drop_duplicates()).str.contains(r"\d").any():
        return None
    counts = {mark: parse_numbers(marked, mark).count() for mark in ".,"}
    best = max(counts, key=lambda mark: counts[mark])
    return best if counts["."] != counts[","] and 2 * counts[best] > len(marked) else None
