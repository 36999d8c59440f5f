"""What a user should know about a table before training on it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from skewbench.tasks.errors import counted, listing
from skewbench.tasks.records.dataset import Finding

_TINY = 10


def describe_classes(classes: dict[str, int]) -> Iterator[Finding]:
    for label, count in classes.items():
        if count == 1:
            message = f"The class {label!r} has one row, which is trained on and never tested."
            yield Finding(kind="tiny_class", message=message)
        elif count < _TINY:
            message = f"The class {label!r} has only {count} rows, so its scores are noisy."
            yield Finding(kind="tiny_class", message=message)


def count_gaps(frame: pd.DataFrame) -> pd.Series:
    return pd.Series({name: np.count_nonzero(cells.array.isna()) for name, cells in frame.items()})


def describe_gaps(gaps: pd.Series) -> Iterator[Finding]:
    if len(gaps := gaps[gaps > 0]):
        message = f"Missing: {counted(gaps.sum(), 'cell')}, in {listing(gaps.index)}."
        yield Finding(
            kind="gaps", message=f"{message} Each trial fills them from its training rows."
        )
