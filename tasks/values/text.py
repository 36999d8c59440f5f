"""Any column as text, and the ways of writing "missing"."""

import unicodedata
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

USUAL_MISSING = ["", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A"]
MISSING = [*USUAL_MISSING, "na", "<null>", "<NA>", "#NA", "#N/A N/A", "-NaN", "-nan"]
MISSING += ["1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"]
# These may be real categories, so they mean "missing" only among numbers, dates and booleans.
NO_VALUE = ["None", "none", "NONE", "-", "--", "\u2013", "\u2014", ".", "NAN", "Null", "NaT", "\\N"]
NO_VALUE += ["n.a.", "N.A.", "missing", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NULL!"]
# A category to us, but a gap to pandas, through which many new rows come.
NONE = "None"
_INVISIBLE = str.maketrans("\u00a0", " ", "\u200b\u200e\u200f\u2060\ufeff\u00ad")


def as_text(column: pd.Series) -> pd.Series:
    """Cells as stripped text. A whole number has no ".0", whatever type it came in."""
    if isinstance(column.dtype, pd.StringDtype) and column.str.isascii().all():
        return column.astype("str").str.strip()
    codes, values = pd.factorize(column)
    if isinstance(values, pd.CategoricalIndex):
        written = as_text(pd.Series(values.categories[values.codes])).array
    else:
        written = pd.array([*map(_written, values)], dtype="str")
    return pd.Series(written.take(codes, allow_fill=True), index=column.index, name=column.name)


def tidy(text: str) -> str:
    """So that text which looks the same is the same: one form of accent, no invisible marks."""
    return unicodedata.normalize("NFC", text).translate(_INVISIBLE).strip()


def column_name(cell: object) -> str:
    return " ".join(tidy(str(cell)).split())


def _written(value: Any) -> str:
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 1e16:
        return str(int(value))
    return tidy(str(value))


def blanked(text: pd.Series, markers: list[str] = MISSING) -> pd.Series:
    # pandas' own isin spends far longer on the markers than on a sample of cells.
    is_marker = np.asarray(pc.is_in(pa.array(text), pa.array(markers, pa.large_string())))
    return text.mask(is_marker) if is_marker.any() else text
