"""Rows that occur more than once."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from skewbench.algorithms.arrays import Ints
from skewbench.tasks.errors import counted
from skewbench.tasks.records.dataset import Finding, Kind
from skewbench.tasks.values.numbers import plain_numbers


def describe_repeats(hashes: np.ndarray) -> Iterator[Finding]:
    if repeats := int((np.diff(hashes) == 0).sum()):
        message = (
            f"Duplicates: {counted(repeats, 'row')}. If they are copies and not separate cases, "
            "remove them: a copy among the training rows flatters the score."
        )
        yield Finding(kind="duplicates", message=message)


def row_hashes(features: pd.DataFrame, kinds: dict[str, Kind], labels: Ints) -> np.ndarray:
    """Sorted hashes of the rows, the same whether a number was declared a category or not."""
    columns = {"": pd.Series(labels, index=features.index)}
    for name, column in features.items():
        columns[f"_{name}"] = column
        if kinds[name] is Kind.CATEGORICAL:
            values = plain_numbers(column.cat.categories.to_series())
            if values is not None:
                columns[f"_{name}"] = pd.Series(
                    np.append(values, np.nan)[column.cat.codes], index=column.index
                )
    table = pd.DataFrame(columns, copy=False)
    return np.sort(pd.util.hash_pandas_object(table, index=False).to_numpy())
