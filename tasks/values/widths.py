"""How many numbers each kind of column is encoded as."""

import pandas as pd

from skewbench.tasks.records.dataset import Kind

MOST_CATEGORIES = 32
MOST_WORDS = 32
DATE_PARTS = 4


def encoded_width(column: pd.Series, kind: Kind) -> int:
    if kind is Kind.CATEGORICAL:
        return min(len(column.cat.categories) + column.hasnans, MOST_CATEGORIES + 1)
    return {Kind.TEXT: MOST_WORDS + 1, Kind.DATE: DATE_PARTS}.get(kind, 1)
