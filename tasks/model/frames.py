"""Rows in the forms that Python programs and MLflow's server give them, as a DataFrame."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like
from scipy import sparse

from skewbench.tasks.errors import InputError
from skewbench.tasks.records.dataset import ReadingRules

_WRAPPERS = {"inputs", "instances", "dataframe_records"}


def as_frame(rows: Any, rules: ReadingRules) -> pd.DataFrame:
    if isinstance(rows, pd.DataFrame):
        return rows
    if isinstance(rows, Mapping) and len(rows) == 1 and {*rows} <= _WRAPPERS - {*rules.notations}:
        return as_frame(next(iter(rows.values())), rules)
    try:
        return _built(rows, rules)
    except (TypeError, ValueError) as error:
        raise InputError(f"The rows do not make a table: {error}.") from None


def _built(rows: Any, rules: ReadingRules) -> pd.DataFrame:
    if sparse.issparse(rows):
        return pd.DataFrame(rows.toarray())
    if isinstance(rows, pd.Series):
        return rows.to_frame() if rows.name in rules.notations else rows.to_frame().T
    if isinstance(rows, Mapping):
        if any(map(is_list_like, rows.values())):
            return pd.DataFrame(dict(rows))
        rows = [rows]
    if not is_list_like(rows):
        raise TypeError(f"they are a {type(rows).__name__}")
    if isinstance(rows, np.ndarray) and rows.ndim == 2:
        return pd.DataFrame(rows)
    if not len(rows):
        return pd.DataFrame(columns=list(rules.notations))
    if not any(map(is_list_like, rows)):
        rows = [[cell] for cell in rows] if len(rules.notations) == 1 else [rows]
    # As objects, so that no cell takes the type of its neighbours.
    return pd.DataFrame([*map(_plain, rows)], dtype=object)


def _plain(row: Any) -> Any:
    if not isinstance(row, Mapping):
        return list(row)
    # MLflow wraps each value of a record in an array of no dimensions.
    return {
        name: cell.item() if getattr(cell, "ndim", 1) == 0 else cell for name, cell in row.items()
    }
