"""Splits that files give. The stored table has a column for each.

It holds each training row's place in its file, and a negative mark for the other rows.
"""

import numpy as np

from skewbench.algorithms.arrays import Ints

_TESTED, _UNUSED = -1, -2


def split_column(number: int) -> str:
    return f" split {number}"  # no user's column starts with a space


def marks(n_rows: int, train: Ints, test: Ints) -> Ints:
    column = np.full(n_rows, _UNUSED)
    column[train], column[test] = np.arange(len(train)), _TESTED
    return column


def given_rows(column: Ints) -> tuple[Ints, Ints]:
    """The training rows, in their file's order, and the test rows."""
    train = np.flatnonzero(column >= 0)
    return train[column[train].argsort()], np.flatnonzero(column == _TESTED)
