"""What leads from a stored row back to its file: its number, its ids and its place in time."""

import numpy as np
import pandas as pd

from skewbench.tasks.ingest.roles import Roles
from skewbench.tasks.records.dataset import Kind
from skewbench.tasks.values.groups import ORDER, ROW_NUMBER
from skewbench.tasks.values.text import as_text


def order_column(frame: pd.DataFrame, kinds: dict[str, Kind], roles: Roles) -> str | None:
    """Of dates, the latest: a claim's and not a birth's. Or else an id that counts up."""
    dates = [
        name for name in frame if kinds[name] is Kind.DATE and frame[name].count() > len(frame) / 2
    ]
    if dates:
        return max(dates, key=lambda name: frame[name].median())
    counters = (name for name in roles.identifiers if name != roles.group)
    return next((name for name in counters if _counts_up(frame[name].dropna(), kinds[name])), None)


def _counts_up(ids: pd.Series, kind: Kind) -> bool:
    """Down the file; or, in a file that was shuffled or sorted, by leaving few numbers out."""
    if ids.is_monotonic_increasing or ids.is_monotonic_decreasing:
        return True
    return kind is Kind.NUMERIC and ids.max() - ids.min() < 10 * len(ids)


def row_names(
    raw: pd.DataFrame, typed: pd.DataFrame, ids: list[str], order: str | None
) -> pd.DataFrame:
    """Ids stay as the file has them: as a float, a long one would lose its last digits."""
    names = pd.DataFrame({ROW_NUMBER: raw.index}, raw.index)
    for name in ids:
        names[name] = (
            as_text(raw[name]) if raw[name].dtype == object else raw[name].convert_dtypes()
        )
    if order:
        names[ORDER] = np.where(
            typed[order].isna(), np.nan, pd.factorize(typed[order], sort=True)[0]
        )
    return names.reset_index(drop=True)
