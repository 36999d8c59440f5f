"""CSV, TSV and space-separated text: finding the delimiter, the title and the header."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import pandas as pd

from skewbench.tasks.errors import InputError, counted
from skewbench.tasks.ingest import grid
from skewbench.tasks.ingest.delimited_body import Body, Layout, empty_lines, first_ragged, read_body
from skewbench.tasks.ingest.header import HEAD_ROWS, Cells, count_title_rows, header_rows
from skewbench.tasks.ingest.limits import LIMITS, check_limit
from skewbench.tasks.ingest.quotes import with_doubled_quotes
from skewbench.tasks.ingest.raw_table import Hints, RawTable
from skewbench.tasks.values.names import unnamed
from skewbench.tasks.values.numbers import plain_numbers
from skewbench.tasks.values.text import blanked

# Where several fit, the earlier wins: a file with semicolons and commas has decimal commas.
_DELIMITERS = "\t;|, "
_NO_DELIMITER = "\x1f"
_HEAD_BYTES = 1 << 20
_ROWS_TO_SHOW_NAMES = 5


def read_delimited(text: bytes, n_line_ends: int, hints: Hints) -> RawTable:
    """`text` is UTF-8, which Arrow reads without a copy."""
    delimiter = _delimiter(text, hints)
    text = _without_padding(with_doubled_quotes(text, delimiter), delimiter)
    rows, ends = _head(text, delimiter)
    n_titles = count_title_rows(rows, hints)
    if n_titles == len(rows):
        raise InputError("It is empty.")
    # In a row or two of plain CSV, an extra cell is more likely a slip than a row's name.
    may_name_rows = delimiter != "," or text.startswith(b'"') or len(rows) > _ROWS_TO_SHOW_NAMES
    titles, rows = rows[:n_titles], _with_header_as_wide(rows[n_titles:], may_name_rows)
    width = len(rows[0])
    check_limit("columns", width)
    rows = [row if len(row) == width else [""] * width for row in rows]
    head = pd.DataFrame(rows, dtype="str")
    header = header_rows(head, hints)
    n_above = n_titles + len(header)
    start = ends[n_above - 1] if n_above else 0
    n_lines = n_line_ends - len(text[:start].splitlines()) + (not text.endswith((b"\n", b"\r")))
    numeric = _measurements(head, len(header), hints) if delimiter == "," else []
    layout = Layout(delimiter, width, start, n_above, n_lines, numeric, b'"' in text)
    table = _table(titles, header, text, layout, hints)
    table.delimiter, table.decimal = delimiter, {",": ".", ";": ","}.get(delimiter)
    return table


def _table(
    titles: list[Cells], header: list[Cells], text: bytes, layout: Layout, hints: Hints
) -> RawTable:
    body = read_body(text, layout)
    if body.short and not _is_footer(body, layout.delimiter):
        raise first_ragged(body.short, is_at_end=True)
    table = grid.table_under(titles, header, body.cells, hints)
    skipped = len(body.blank)
    # A model answers each row of blank cells. An empty line has no cells, as pandas too sees it.
    if hints.trained and layout.width > 1 and len(grid.blank_rows(table.frame)):
        empty = table.frame.index.intersection(empty_lines(text, layout))
        table.frame, skipped = table.frame.drop(empty), skipped + len(empty)
    if skipped:
        table.note("layout", f"Skipped {counted(skipped, 'empty line')}.")
    if body.short:
        grid.note_footer(table, len(body.short), body.short[min(body.short)].text)
    return table


def _is_footer(body: Body, delimiter: str) -> bool:
    """Whether the odd rows at the end are words about the table, and not what a cut has left."""
    start, lines = min(body.short), [row.text for row in body.short.values()]
    if body.cells.empty:
        return False
    blank = [*body.blank, *grid.blank_rows(body.cells)]
    is_set_apart = start - 1 in blank and len(blank) <= grid.MOST_FOOTER_ROWS
    if is_set_apart and any(map(str.isalpha, lines[0].partition(delimiter)[0])):
        return True
    first_cells = [line.partition(delimiter)[0] for line in lines]
    return grid.is_footer(first_cells, body.cells.iloc[:, 0])


def _without_padding(text: bytes, delimiter: str) -> bytes:
    if delimiter == " ":
        text = re.sub(rb"(?m)^[ \t]+|[ \t]+(?=\r?$)|(?<=[ \t])[ \t]+", b"", text)
        return text.replace(b"\t", b" ")
    if f'{delimiter} "'.encode() in text[:_HEAD_BYTES]:
        return re.sub(rf'("[^"]*")|(?<={re.escape(delimiter)}) +'.encode(), rb"\1", text)
    return text


def _with_header_as_wide(rows: list[Cells], may_name_rows: bool) -> list[Cells]:
    """The first row may lack a name for R's row names, or differ by a delimiter at the end."""
    first, below = rows[0], [row for row in rows[1:] if row]
    width, count = (Counter(map(len, below)).most_common(1) or [(len(first), 0)])[0]
    below = [row for row in below if len(row) == width]
    if len(first) > width and not any(cell.strip() for cell in first[width:]):
        first = first[:width]
    elif len(first) < width and not any(c.strip() for row in below for c in row[len(first) :]):
        first = first + [""] * (width - len(first))
    elif may_name_rows and len(first) == width - 1 and len({row[0] for row in below}) == count:
        first = ["", *first]
    return [first, *rows[1:]]


def _measurements(head: pd.DataFrame, n_header_rows: int, hints: Hints) -> list[int]:
    """Columns that can be read as numbers at once, which is several times as fast as via text.

    Their spelling must not matter: they have too many values to be the label, the user has not
    named them, and they are not written as ids are.
    """
    return [
        place
        for place, cells in (() if hints.trained else head.items())
        if cells.nunique() > LIMITS["classes"] + 2
        if not hints.count_expected([*cells.iloc[:n_header_rows], unnamed(place)])
        if plain_numbers(blanked(cells.iloc[n_header_rows:20])) is not None
        if not _could_be_ids(blanked(cells.iloc[n_header_rows:]).dropna())
    ]


def _could_be_ids(cells: pd.Series) -> bool:
    """Whole numbers of a fixed width may have leading zeros further down."""
    is_padded = cells.str.match(r"0\d").any() or cells.str.len().nunique() == 1
    return bool(is_padded and cells.str.isdecimal().all())


def _head(text: bytes, delimiter: str) -> tuple[list[Cells], list[int]]:
    """The first rows, and where in the text each ends."""
    end = 0

    def lines() -> Iterator[str]:
        nonlocal end
        for line in re.finditer(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text):
            end = line.end()
            yield line[0].decode()

    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True)
    rows, ends = [], []
    try:
        for row in islice(reader, HEAD_ROWS):
            rows.append(row)
            ends.append(end)
    except csv.Error:  # a cell past the module's size limit; the rows so far will do
        pass
    return rows, ends


def _delimiter(text: bytes, hints: Hints) -> str:
    present = [each for each in _DELIMITERS if text.find(each.encode(), 0, _HEAD_BYTES) >= 0]
    heads = {each: _head(text, each)[0] for each in present or ","}
    if hints.trained:
        # So that no row has a say in how another is cut: the header decides, or else the model.
        heads = {_NO_DELIMITER: _head(text, _NO_DELIMITER)[0]} | heads
        named = {
            each: max(map(hints.count_expected, rows), default=0) for each, rows in heads.items()
        }
        if most := max(named.values()):
            heads = {each: rows for each, rows in heads.items() if named[each] == most}
            return _NO_DELIMITER if _NO_DELIMITER in heads else next(iter(heads))
        if hints.trained.delimiter in present or len(hints.trained.notations) == 1:
            return hints.trained.delimiter or ","
    best = max(heads, key=lambda each: _fit(heads[each], each))
    return best if _fit(heads[best], best) else ","


def _fit(rows: list[Cells], delimiter: str) -> float:
    """About the share of rows that this delimiter cuts into the usual number of cells."""
    if delimiter == " ":
        rows = [re.findall("[^\t]+", "\t".join(row)) for row in rows]
    widths = [len(row) for row in rows if row]
    width, count = (Counter(reversed(widths)).most_common(1) or [(1, 0)])[0]
    if width < 2:
        return 0
    # Spaces and commas also stand within cells, so they must fit clearly better to win.
    return count / len(widths) * {" ": 0.4, ",": 0.7}.get(delimiter, 1)
