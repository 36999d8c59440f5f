"""A row to show how a model is called. It is a typical one, so that it discloses nobody's."""

from functools import lru_cache
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from skewbench.tasks.records.dataset import Kind

_ROWS_SEEN = 1000


@lru_cache(maxsize=64)
def typical_row(table: Path, kinds: tuple[tuple[str, Kind], ...]) -> list[object]:
    with pq.ParquetFile(table) as file:
        rows = next(file.iter_batches(_ROWS_SEEN, columns=[name for name, _ in kinds])).to_pandas()
    return [_typical(rows[name].dropna(), kind) for name, kind in kinds]


def _typical(cells: pd.Series, kind: Kind) -> object:
    if kind is Kind.TEXT:
        return "some text"
    if cells.empty:
        return None
    if kind is Kind.CATEGORICAL:
        return cells.mode().iloc[0]
    middle = cells.quantile(0.5, interpolation="lower")
    if kind is Kind.DATE:
        return middle.date().isoformat()
    return bool(middle) if kind is Kind.BOOLEAN else float(middle)
