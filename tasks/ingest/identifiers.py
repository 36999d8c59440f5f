"""Columns that name a row, or the customer or patient that several rows belong to."""

import re

import numpy as np
import pandas as pd

from skewbench.algorithms.arrays import Ints
from skewbench.tasks.records.dataset import Kind

_PERSON = "customer|cust|client|patient|user|subject|participant|person|member|employee|student"
_PERSON += "|applicant|borrower|household|account|speaker"
_THING = "order|policy|claim|case|invoice|serial|session|device|card|loan|contract|ticket|batch"
_ID = "id|uuid|guid|key|no|nr|nbr"
# These match a name's words, in lower case with a space between them.
_PERSONS_NAME = re.compile(rf"(.* )?({_PERSON}) ?({_ID}|num|number)|({_PERSON})( ?(code|name))?")
_ENTITYS_NAME = re.compile(rf"(.* )?({_ID}|({_THING}) ?({_ID}|num|number))|id .*")
_ROWS_NAME = re.compile(r"(.* )?(index|idx|number|row)")
# What pandas and R call an index that was saved without a name.
_INDEX_NAME = re.compile(r"Unnamed: \d+(\.\d+)?|level_0|__index_level_\d+__|\.\.\.1")
_MANY_VALUES, _FEW_ROWS = 20, 10


def names_rows(column: pd.Series, kind: Kind, is_unique: bool, names: list[str]) -> bool:
    """`is_unique` says whether nearly all different rows have different values in it."""
    name = str(column.name)
    is_headerless = all(re.fullmatch(r"column_\d+", each) for each in names)
    if _INDEX_NAME.fullmatch(name) or (name == "column_1" and not is_headerless):
        # An index repeats once tables are stacked or rows are drawn with replacement.
        is_unique = is_unique or column.nunique() >= max(_MANY_VALUES, len(column) / 100)
        return is_unique and _could_be_id(column, kind)
    if not (is_unique and _could_be_id(column, kind)):
        return False
    named = (each.fullmatch(_words(name)) for each in (_PERSONS_NAME, _ENTITYS_NAME, _ROWS_NAME))
    if kind is Kind.CATEGORICAL or any(named):
        return True
    values = column.dropna().drop_duplicates()
    # Copies repeat a counter's values, but so does rounding a measurement's.
    if len(values) < column.count() and not len(values) > 0.99 * np.ptp(values):
        return False
    counts_up = values.is_monotonic_increasing or values.is_monotonic_decreasing
    return counts_up or np.ptp(values) < 1.5 * len(values)


def names_groups(name: str, frame: pd.DataFrame, kind: Kind, labels: Ints) -> bool:
    """Whether rows that share a value are one case seen again, which a model could recognise."""
    column, is_person = frame[name], bool(_PERSONS_NAME.fullmatch(_words(name)))
    is_id = is_person or bool(_ENTITYS_NAME.fullmatch(_words(name)))
    if not ((is_id or kind is Kind.CATEGORICAL) and _could_be_id(column, kind)):
        return False
    n_values, n_rows = column.nunique(), column.count()
    if not _MANY_VALUES / 3 < n_values <= 0.95 * n_rows:
        return False
    has_few_rows = n_rows <= _FEW_ROWS * n_values
    if n_values >= _MANY_VALUES and (is_person or (is_id and has_few_rows)):
        return True
    if not ((is_id or has_few_rows) and _holds_one_class(column, labels)):
        return False
    is_first = ~frame.duplicated().to_numpy()  # copies agree with each other in any column
    return _holds_one_class(column[is_first], labels[is_first])


def _words(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)).lower()


def _could_be_id(column: pd.Series, kind: Kind) -> bool:
    if kind is Kind.NUMERIC:
        return np.array_equal(np.floor(column), column, equal_nan=True)
    return kind is Kind.CATEGORICAL


def _holds_one_class(column: pd.Series, labels: Ints) -> bool:
    """Whether a row outside the majority nearly always has the class of the rest of its value."""
    codes = pd.factorize(column)[0]
    codes, labels = codes[codes >= 0], labels[codes >= 0]
    others = np.bincount(codes)[codes] - 1
    cells = codes * (labels.max() + 1) + labels
    alike = np.bincount(cells)[cells] - 1
    telling = (others > 0) & (labels != np.bincount(labels).argmax())
    return bool(telling.sum() >= _FEW_ROWS and (alike[telling] / others[telling]).mean() >= 0.9)
