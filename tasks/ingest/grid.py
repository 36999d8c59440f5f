"""Finding the table in a grid of text cells: under any title, with or without a header."""

import pandas as pd

from skewbench.tasks.ingest.raw_table import RawTable, column_names
from skewbench.tasks.values.numbers import are_numbers, parse_numbers
from skewbench.tasks.values.text import MISSING, NO_VALUE

HEAD_ROWS = 300


def count_title_rows(head: list[list[str]]) -> int:
    """How many rows, blank or with a few words, stand above the table."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    most = max(filled, default=0)
    for number, (row, count) in enumerate(zip(head, filled, strict=True)):
        is_comment = count < most and bool(row) and row[0].startswith(("#", "sep="))
        if not is_comment and (count == most or count > max(1, min(3, most / 2))):
            return number
    return len(head)


def find_header(head: pd.DataFrame, expected: list[str]) -> pd.Series | None:
    """The first row, if it is a header. `expected` are names that would be in one."""
    head = head.iloc[:HEAD_ROWS]
    first, body = head.iloc[0].str.strip(), head.iloc[1:].loc[_filled_rows(head.iloc[1:])]
    return head.iloc[0] if _is_header(first, body, expected) else None


def table_under(header: pd.Series | None, body: pd.DataFrame) -> RawTable:
    body = body.loc[_filled_rows(body)]
    cells = pd.Series("", body.columns) if header is None else header
    # Spreadsheets export blank columns beside a table.
    unused = [at for at in cells.index[_is_blank(cells)] if _is_blank(body[at]).all()]
    body, cells = body.drop(columns=unused), cells.drop(unused)
    if header is not None and len(cells):
        # Files that were joined end to end repeat their header.
        suspects = body[body.iloc[:, 0] == cells.iloc[0]]
        repeats = suspects.index[(suspects.astype(object) == cells).all(axis=1)]
        body = body.drop(repeats) if len(repeats) else body
    names = column_names(cells.tolist())
    return RawTable(body.set_axis(names, axis=1), label_is_last=header is None)


def _is_blank(cells: pd.Series) -> pd.Series:
    return cells.isna() if cells.dtype.kind == "f" else (cells == "") | cells.str.isspace()


def _filled_rows(grid: pd.DataFrame) -> pd.Index | slice:
    blank = grid.index
    for name in grid:
        cells = grid[name] if len(blank) == len(grid) else grid.loc[blank, name]
        blank = cells.index[_is_blank(cells)]
        if blank.empty:
            return slice(None)
    return grid.index.difference(blank)


def _is_header(first: pd.Series, body: pd.DataFrame, expected: list[str]) -> bool:
    if body.empty or not set(expected).isdisjoint(first):
        return True
    # A hundred columns settle it as well as thousands.
    cells = pd.concat([first.to_frame().T, body]).iloc[:, -100:].astype("str").unstack().str.strip()
    cells = cells[~cells.isin(MISSING + NO_VALUE)]
    is_number = are_numbers(cells)
    facts = pd.DataFrame({"cell": cells, "is_number": is_number})
    on_top = facts.index.get_level_values(1) == first.name
    top, below = facts[on_top].droplevel(1), facts[~on_top].droplevel(1)
    numeric = below["is_number"].groupby(level=0).mean().reindex(top.index) > 0.9
    if (numeric & ~top["is_number"]).any():
        return True
    recurs = (below["cell"] == top["cell"].reindex(below.index)).groupby(level=0).any()
    recurs = recurs.reindex(top.index, fill_value=False)
    if not numeric.any():
        return bool(recurs.mean() < 0.5)
    # Numbers head the numeric columns. They are names if they count up, as 0, 1, 2 or years do.
    steps = parse_numbers(top["cell"][numeric], ".").diff().dropna()
    return len(steps) > 0 and bool((steps == 1).all()) and not recurs.all()
