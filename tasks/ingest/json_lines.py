"""JSON Lines, or one JSON array of records."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from skewbench.tasks.errors import InputError, counted
from skewbench.tasks.ingest.limits import check_shape
from skewbench.tasks.ingest.raw_table import Hints, RawTable, from_frame
from skewbench.tasks.values.names import find_column

_STARTS = re.compile(rb'\s*(\[\s*)?\{\s*(?:\}|"(?:[^"\\]|\\.)*+"\s*:)')


def is_json(text: bytes) -> bool:
    return _STARTS.match(text) is not None


def read_json(text: bytes, hints: Hints) -> RawTable:
    records: dict[int, dict[str, Any]] = {}
    names: dict[str, Any] = {}
    for number, record in _records(text):
        if not isinstance(record, dict):
            raise InputError(f"Row {number} is not a JSON object.")
        records[number] = record
        names |= record
        check_shape(len(records), len(names))
    frame = pd.DataFrame(list(records.values()), columns=list(names), dtype=object)
    table = from_frame(frame)
    table.frame.index = pd.Index(records)
    for name, cells in table.frame.items():
        if not {list, dict}.isdisjoint(map(type, cells)):
            table.nested.append(name)
            table.frame[name] = None
        elif not cells.hasnans or pd.api.types.infer_dtype(cells) != "integer":
            table.frame[name] = cells.infer_objects()  # floats would round long ids
    # Writers leave out a key whose value is null, so a row alone may lack some.
    if hints.trained and hints.count_expected(table.frame):
        for name in hints.trained.notations:
            if not find_column(name, table.frame):
                table.frame[name] = None
    if skipped := max(records) - len(records):
        table.note("layout", f"Skipped {counted(skipped, 'empty line')}.")
    return table


def _records(text: bytes) -> Iterator[tuple[int, Any]]:
    number = 0
    try:
        if re.match(rb"\s*\[", text):
            check_shape(text.count(b"{"), 1)
            yield from enumerate(json.loads(text), 1)
            return
        for number, line in enumerate(text.splitlines(), 1):
            if line.strip():
                yield number, json.loads(line)
    except json.JSONDecodeError as error:
        raise InputError(f"Line {number or error.lineno} is not JSON: {error.msg}.") from None
    except RecursionError:
        raise InputError("It is nested too deeply to be a table.") from None
