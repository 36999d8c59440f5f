"""Rows that must stay on one side of every split."""

import numpy as np
import pandas as pd

from skewbench.algorithms.arrays import Ints

# The stored column that ties copies together. No user's column starts with a space.
TIED_ROWS = " tied rows"
# Beside the ids in a table of rows' names: the number in the file, and the place in time.
ROW_NUMBER, ORDER = " row", " order"


def group_numbers(column: pd.Series) -> Ints:
    """Equal values share a number, and each blank has one of its own."""
    numbers = pd.factorize(column, sort=True)[0]
    is_blank = numbers < 0
    return np.where(is_blank, numbers.max() + np.cumsum(is_blank), numbers)


def value_numbers(column: pd.Series) -> Ints:
    """From 0, with one for a blank."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.codes.to_numpy(np.int64) + 1
    return pd.factorize(column, use_na_sentinel=False)[0]
