"""The table in a grid of cells. Every row that is not part of it is counted in a finding."""

import pandas as pd

from skewbench.tasks.errors import counted
from skewbench.tasks.ingest.header import HEAD_ROWS, Cells, name_columns
from skewbench.tasks.ingest.raw_table import Hints, RawTable, column_names
from skewbench.tasks.values.numbers import are_numbers
from skewbench.tasks.values.text import MISSING, NO_VALUE, as_text, column_name

MOST_FOOTER_ROWS = 20
_TOTALS = r"(?i)(?:grand )?(?:totals?|sum|mean|average|count)\b"


def table_under(
    titles: list[Cells], header: list[Cells], body: pd.DataFrame, hints: Hints
) -> RawTable:
    """`body` is indexed by row number."""
    table = RawTable(body, label_is_last=not header, has_header=bool(header))
    if titles:
        shown = "".join(f": {cell.strip()[:60]!r}" for cell in _filled(titles)[:1])
        table.note("layout", f"Skipped {counted(len(titles), 'row')} above the table{shown}.")
    blank = blank_rows(body)
    if len(blank):
        _drop_footer(table, blank)
    if len(blank := blank.intersection(table.frame.index)) and not hints.trained:
        table.frame = table.frame.drop(blank)
        table.note("layout", f"Skipped {counted(len(blank), 'blank row')}.")
    for row in header:
        _drop_repeats(table, row)
    _name(table, header, hints)
    return table


def _filled(rows: list[Cells]) -> Cells:
    return [cell for row in rows for cell in row if cell.strip()]


def _name(table: RawTable, header: list[Cells], hints: Hints) -> None:
    body = table.frame
    names, others = name_columns(header or [[""] * body.shape[1]], hints)
    # Spreadsheets export blank columns beside a table.
    used = [at for at, name in enumerate(names) if name or not _is_blank(body.iloc[:, at]).all()]
    first = used[0] if used and header else 0
    if hints.trained:  # a column that the model uses may be blank in all of these rows
        used = [*range(first, len(names))]
    places = [at - first for at in used] if header else range(len(used))
    names = column_names([names[at] for at in used], places)
    body = body if len(used) == body.shape[1] else body.iloc[:, used]
    table.frame = body.set_axis(names, axis=1)
    if len(header) > 1:
        pairs = zip(names, (column_name(others[at]) for at in used), strict=True)
        table.other_names = {name: other for name, other in pairs if other}
        table.note("header", "Two rows were read as the header. Options may use either's names.")


def _is_blank(cells: pd.Series) -> pd.Series:
    if cells.dtype == object:
        return cells.isna() | cells.map(lambda cell: isinstance(cell, str) and not cell.strip())
    return (cells == "") | cells.str.isspace() if cells.dtype == "str" else cells.isna()


def blank_rows(grid: pd.DataFrame) -> pd.Index:
    blank = grid.index
    for name in grid:
        cells = grid[name] if len(blank) == len(grid) else grid.loc[blank, name]
        if (blank := cells.index[_is_blank(cells).to_numpy(bool)]).empty:
            break
    return blank


def _drop_repeats(table: RawTable, header: Cells) -> None:
    """Files that were joined end to end repeat their header."""
    body = table.frame
    if len(header) < 2 or are_numbers(pd.Series(_filled([header]), dtype="str")).all():
        return
    place = next((at for at, name in enumerate(header) if name), 0)
    is_suspect = (body.iloc[:, place] == header[place]).to_numpy()
    if not is_suspect.any():
        return
    suspects = body[is_suspect].astype(object).fillna("")
    repeats = suspects.index[(suspects == header).all(axis=1)]
    if len(repeats):
        table.frame = body.drop(repeats)
        table.note("layout", f"Skipped {counted(len(repeats), 'row')} repeating the header.")


def _drop_footer(table: RawTable, blank: pd.Index) -> None:
    """Notes or totals at the end, after a blank row, that do not start as the other rows do."""
    body = table.frame
    tail = body.index.difference(blank)[-MOST_FOOTER_ROWS:]
    starts = [row for row in tail if row - 1 in blank and row > body.index[0] + 1]
    for start in starts:
        rows = body.loc[tail[tail >= start]].apply(as_text).fillna("")
        cells = rows.iloc[:, 0].tolist()
        is_note = ((rows != "").mean(axis=1) <= 0.5) | rows.iloc[:, 0].str.match(_TOTALS)
        if is_note.all() and is_footer(cells, body.loc[: start - 1].iloc[:, 0]):
            table.frame = body.loc[: start - 1]
            note_footer(table, body.loc[start:].shape[0], cells[0])
            return


def is_footer(first_cells: Cells, column_above: pd.Series) -> bool:
    """Whether these are words under a column of numbers, or phrases under one of words."""
    above = as_text(pd.concat([column_above.iloc[:HEAD_ROWS], column_above.iloc[-HEAD_ROWS:]]))
    above = above[above.notna() & ~above.isin(MISSING + NO_VALUE)]
    wordiness = _wordiness(pd.Series(first_cells, dtype="str").str.strip())
    return bool(wordiness.min() > _wordiness(above).max())


def _wordiness(text: pd.Series) -> pd.Series:
    """0 for a number or a date, 1 for a word, and 2 for a phrase."""
    has_letters = text.map(lambda cell: any(map(str.isalpha, cell))).astype(bool)
    is_word = has_letters & ~are_numbers(text) & ~text.isin(MISSING + NO_VALUE)
    return is_word * (1 + text.str.contains(r"\s"))


def note_footer(table: RawTable, n_rows: int, text: str) -> None:
    table.note("footer", f"Skipped a footer of {counted(n_rows, 'row')}: {text.strip()[:60]!r}.")
