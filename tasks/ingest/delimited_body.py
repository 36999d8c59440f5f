"""The rows of delimited text, once its layout is known."""

import csv as python_csv
import io
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from skewbench.tasks.errors import InputError
from skewbench.tasks.ingest import quotes
from skewbench.tasks.ingest.grid import MOST_FOOTER_ROWS
from skewbench.tasks.ingest.limits import LIMITS, check_shape, most_rows
from skewbench.tasks.ingest.raw_table import ragged
from skewbench.tasks.values.numbers import may_be_rounded
from skewbench.tasks.values.text import USUAL_MISSING

_BLOCK = 1 << 23  # no row may be longer


@dataclass(frozen=True)
class Layout:
    delimiter: str
    width: int
    start: int  # the byte at which the rows begin
    rows_above: int
    n_lines: int  # from the start on
    numeric: list[int]  # columns that may be read as numbers; all others are text
    is_quoted: bool


@dataclass
class Body:
    cells: pd.DataFrame  # indexed by row number
    blank: list[int] = field(default_factory=list)  # the numbers of rows skipped as blank
    short: dict[int, csv.InvalidRow] = field(default_factory=dict)  # rows after the last full one


def read_body(text: bytes, layout: Layout) -> Body:
    if not re.compile(rb"[^\s\x1a]").search(text, layout.start) and layout.width > 1:
        return Body(pd.DataFrame(columns=range(layout.width), dtype="str"))
    table = _read_at_once(text, layout)
    if layout.is_quoted and (table is None or _may_have_joined_lines(table, text, layout)):
        rest = text[layout.start :]
        if not quotes.close_on_their_lines(rest, layout.delimiter):
            # Between tabs, quotes are often just text. They are if every line is then a whole row.
            unquoted = replace(layout, is_quoted=False)
            if layout.delimiter == "\t" and (lines := _read_at_once(text, unquoted)) is not None:
                return Body(_numbered(lines, layout, []))
            quotes.refuse_open_quote(rest, layout.delimiter, layout.rows_above)
    return _read_in_order(text, layout) if table is None else Body(_numbered(table, layout, []))


def _may_have_joined_lines(table: pa.Table, text: bytes, layout: Layout) -> bool:
    last_line = text[text.rfind(b"\n", 0, -1) + 1 :]
    return table.num_rows < layout.n_lines or last_line.count(b'"') % 2 == 1


def _options(layout: Layout) -> tuple[csv.ReadOptions, csv.ParseOptions, csv.ConvertOptions]:
    names = [str(place) for place in range(layout.width)]
    types = dict.fromkeys(names, pa.large_string())
    types |= {str(place): pa.float64() for place in layout.numeric}
    return (
        csv.ReadOptions(column_names=names, block_size=_BLOCK),
        csv.ParseOptions(
            delimiter=layout.delimiter,
            quote_char=layout.is_quoted and '"',
            newlines_in_values=layout.is_quoted,
            ignore_empty_lines=False,
        ),
        csv.ConvertOptions(column_types=types, null_values=USUAL_MISSING, check_utf8=False),
    )


def _rows(text: bytes, layout: Layout) -> pa.BufferReader:
    return pa.BufferReader(pa.py_buffer(text).slice(layout.start))


def _read_at_once(text: bytes, layout: Layout) -> pa.Table | None:
    # Only a stray quote can have hidden so many lines from the count of rows.
    if layout.n_lines <= most_rows(layout.width):
        with suppress(pa.ArrowInvalid):
            table = csv.read_csv(_rows(text, layout), *_options(layout))
            exact = [place for place in layout.numeric if not _may_be_rounded(table[place])]
            if exact == layout.numeric:
                return table
            return _read_at_once(text, replace(layout, numeric=exact))
    return None


def _may_be_rounded(column: pa.ChunkedArray) -> bool:
    if (column[:100].to_numpy() % 1 > 0).any():  # measurements, which lose nothing by it
        return False
    extremes = [each.as_py() for each in pc.min_max(column).values()]
    return may_be_rounded(np.array(extremes, float))


def _read_in_order(text: bytes, layout: Layout) -> Body:
    """Slower, but it can name a bad row and stop at a limit."""
    blank: list[int] = []
    odd: dict[int, csv.InvalidRow] = {}

    def on_odd_row(row: csv.InvalidRow) -> str:
        if not row.text.replace(layout.delimiter, "").strip(" \t\x1a"):
            blank.append(row.number + layout.rows_above)
            return "skip"
        odd[row.number + layout.rows_above] = row
        return "skip" if len(odd) <= MOST_FOOTER_ROWS else "error"

    reading, parsing, converting = _options(replace(layout, numeric=[]))
    reading.use_threads, parsing.invalid_row_handler = False, on_odd_row
    batches, n_rows = [], 0
    try:
        stream = csv.open_csv(_rows(text, layout), reading, parsing, converting)
        for batch in stream:
            batches.append(batch)
            check_shape(n_rows := n_rows + batch.num_rows, batch.num_columns)
    except pa.ArrowInvalid as error:
        if odd:
            raise first_ragged(odd, is_at_end=False) from None
        raise InputError(f"It cannot be read as text: {error}") from None
    table = pa.Table.from_batches(batches, stream.schema)
    cells = _numbered(table, layout, [*blank, *odd])
    if odd and cells.loc[min(odd) :].apply(lambda column: column.str.strip() != "").any(axis=None):
        raise first_ragged(odd, is_at_end=False)
    return Body(cells, blank, odd)


def first_ragged(odd: dict[int, csv.InvalidRow], is_at_end: bool) -> InputError:
    number, row = min(odd.items())
    return ragged(number, row.actual_columns, row.expected_columns, is_at_end and len(odd) == 1)


def _numbered(table: pa.Table, layout: Layout, skipped: list[int]) -> pd.DataFrame:
    cells = table.to_pandas(split_blocks=True).set_axis(range(layout.width), axis=1)
    numbers = pd.RangeIndex(len(cells) + len(skipped)) + layout.rows_above + 1
    cells.index = numbers.drop(skipped) if skipped else numbers
    return cells


def empty_lines(text: bytes, layout: Layout) -> list[int]:
    """The rows without so much as a delimiter, which Arrow gives as rows of blank cells."""
    rest = text[layout.start :]
    if layout.is_quoted and not quotes.close_on_their_lines(rest, layout.delimiter):
        python_csv.field_size_limit(max(python_csv.field_size_limit(), LIMITS["bytes in a row"]))
        rows = python_csv.reader(io.StringIO(rest.decode(), newline=""), delimiter=layout.delimiter)
        return [number for number, row in enumerate(rows, layout.rows_above + 1) if not row]
    return [at for at, line in enumerate(rest.splitlines(), layout.rows_above + 1) if not line]
