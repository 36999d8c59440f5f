"""CSV, TSV and space-separated text."""

import csv
import io
import re
from collections import Counter
from itertools import islice

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from skewbench.tasks.errors import InputError
from skewbench.tasks.ingest.grid import HEAD_ROWS, count_title_rows, table_from_grid
from skewbench.tasks.ingest.limits import check_limit, check_shape
from skewbench.tasks.ingest.raw_table import RawTable, ragged

# Where several fit, the earlier wins: a file with semicolons and commas has decimal commas.
_DELIMITERS = "\t;|, "
_HEAD_CHARACTERS = 1 << 20
_LONGEST_ROW = 1 << 24


def read_delimited(text: str, expected: list[str]) -> RawTable:
    delimiter = max(_DELIMITERS, key=lambda each: _fit(text, each))
    if delimiter == " ":
        text = re.sub(r"(?m)^[ \t]+|[ \t]+(?=\r?$)|(?<=[ \t])[ \t]+", "", text).replace("\t", " ")
    elif f'{delimiter} "' in text[:_HEAD_CHARACTERS]:
        text = re.sub(rf'("[^"]*")|(?<={re.escape(delimiter)}) +', r"\1", text)
    rows, ends = _head(text, delimiter)
    n_titles = count_title_rows(rows)
    if n_titles == len(rows):
        raise InputError("It is empty.")
    width, start = len(rows[n_titles]), ends[n_titles - 1] if n_titles else 0
    check_limit("columns", width)
    table = table_from_grid(_grid(text[start:].encode(), delimiter, width, n_titles), expected)
    table.decimal = {",": ".", ";": ","}.get(delimiter)
    return table


def _head(text: str, delimiter: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and where in the text each ends."""
    stream = io.StringIO(text[:_HEAD_CHARACTERS], newline="")
    reader = csv.reader(iter(stream.readline, ""), delimiter=delimiter, skipinitialspace=True)
    rows, ends = [], []
    try:
        for row in islice(reader, HEAD_ROWS):
            rows.append(row)
            ends.append(stream.tell())
    except csv.Error:  # a cell past the module's size limit; the rows so far will do
        pass
    return rows, ends


def _fit(text: str, delimiter: str) -> float:
    """About the share of rows that this delimiter cuts into the usual number of cells."""
    rows = [row for row in _head(text, delimiter)[0] if row]
    if delimiter == " ":
        rows = [" ".join(row).split() for row in rows]
    width, count = (Counter(map(len, rows)).most_common(1) or [(1, 0)])[0]
    if width < 2:
        return 0.001 * (delimiter == ",")
    # Spaces and commas also stand within cells, so they must fit clearly better to win.
    return count / len(rows) * {" ": 0.4, ",": 0.7}.get(delimiter, 1)


def _grid(data: bytes, delimiter: str, width: int, rows_above: int) -> pd.DataFrame:
    """Every cell as text, indexed by row number."""
    skipped: list[int] = []
    faults: list[InputError] = []

    def on_odd_row(row: arrow_csv.InvalidRow) -> str:
        if not row.text.replace(delimiter, "").strip(" \t\x1a"):
            skipped.append(row.number)
            return "skip"
        is_last = data.rstrip().endswith(row.text.strip().encode())
        faults.append(ragged(row.number + rows_above, row.actual_columns, width, is_last))
        return "error"

    names, batches, n_rows = [str(place) for place in range(width)], [], 0
    try:
        for batch in arrow_csv.open_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=_LONGEST_ROW),
            arrow_csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_odd_row,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        ):
            batches.append(batch)
            n_rows += batch.num_rows
            check_shape(n_rows - 1, width)
    except pa.ArrowInvalid as error:
        raise (faults[0] if faults else InputError(f"It cannot be read as text: {error}")) from None
    grid = pa.Table.from_batches(batches).to_pandas()
    numbers = pd.RangeIndex(1, len(grid) + len(skipped) + 1)
    grid.index = (numbers.drop(skipped) if skipped else numbers) + rows_above
    last_cell = grid.iloc[-1, -1].replace('"', '""').encode()
    if data.endswith(f'{delimiter}"'.encode() + last_cell):
        raise InputError(f"Row {grid.index[-1]} opens a quote and never closes it. Is it cut off?")
    return grid
