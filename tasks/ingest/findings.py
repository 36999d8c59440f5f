"""What a user should know about a table before training on it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from skewbench.algorithms.arrays import Ints
from skewbench.tasks.errors import counted, listing
from skewbench.tasks.records import Finding, Kind
from skewbench.tasks.values.numbers import plain_numbers

_TINY = 10


def describe_classes(classes: dict[str, int]) -> Iterator[Finding]:
    spellings: dict[str, str] = {}
    for label, count in classes.items():
        if (first := spellings.setdefault(label.casefold().rstrip("."), label)) != label:
            message = f"{first!r} and {label!r} count as two classes. Is one of them a slip?"
            yield Finding(kind="similar_labels", message=message)
        if count == 1:
            message = f"The class {label!r} has one row, which is trained on and never tested."
            yield Finding(kind="tiny_class", message=message)
        elif count < _TINY:
            message = f"The class {label!r} has only {count} rows, so its scores are noisy."
            yield Finding(kind="tiny_class", message=message)


def describe_rows(features: pd.DataFrame, hashes: np.ndarray) -> Iterator[Finding]:
    gaps = features.isna().sum()
    if len(gaps := gaps[gaps > 0]):
        message = f"Missing: {counted(gaps.sum(), 'cell')}, in {listing(gaps.index)}."
        yield Finding(
            kind="gaps", message=f"{message} Each trial fills them from its training rows."
        )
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
