"""LIBSVM's sparse text: a label, then index:value for each number that is not 0."""

import io
import re

import pandas as pd

from skewbench.tasks.errors import InputError, counted
from skewbench.tasks.ingest.limits import check_shape
from skewbench.tasks.ingest.raw_table import Hints, RawTable

_NUMBER = rb"[-+]?[\d.]+(?:[eE][-+]?\d+)?"
_END = rb"[ \t]*(?:#[^\r\n]*)?(?:[\r\n]|\Z)"
# Comments and rows of zeros, then a row with a value.
_STARTS = re.compile(
    rb"(?:(?:%b)?[ \t]*(?:#[^\r\n]*)?[\r\n]){0,300}+%b(?:[ \t]+(?:\d+|qid):%b)+%b"
    % (_NUMBER, _NUMBER, _NUMBER, _END)
)
_ONLY_LABELS = re.compile(rb"(?:%b\s*+)++" % _NUMBER)
_LABEL, _PREFIX = "label", "feature_"


def is_libsvm(text: bytes, hints: Hints) -> bool:
    if hints.trained and hints.trained.is_sparse and _ONLY_LABELS.fullmatch(text):
        return True
    return _STARTS.match(text) is not None


def read_libsvm(text: bytes, hints: Hints) -> RawTable:
    from sklearn.datasets import load_svmlight_file

    lines = [line.partition(b"#")[0].strip() for line in text.splitlines()]
    try:
        # Columns are named by the file's own indices, so it matters not where they start.
        values, labels = load_svmlight_file(io.BytesIO(b"\n".join(lines)), zero_based=True)
    except (ValueError, OverflowError) as error:
        raise InputError(f"It starts as LIBSVM text, but then does not fit: {error}") from None
    first = int(0 not in values.indices)
    check_shape(values.shape[0], values.shape[1] - first + 1)
    names = [f"{_PREFIX}{at}" for at in range(first, values.shape[1])]
    numbers = [number for number, line in enumerate(lines, 1) if line]
    frame = pd.DataFrame(values[:, first:].toarray(), numbers, names)
    if hints.trained:
        wanted = [name for name in hints.trained.notations if name.startswith(_PREFIX)]
        frame = frame.reindex(columns=wanted, fill_value=0.0)
    table = RawTable(frame.assign(**{_LABEL: labels}), target=_LABEL, decimal=".", is_sparse=True)
    if skipped := numbers[-1] - len(numbers):
        table.note("layout", f"Skipped {counted(skipped, 'line')} of comment or space.")
    return table
