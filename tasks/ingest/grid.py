"""Finding the table in a grid of text cells: under any title, with or without a header."""

import pandas as pd

from skewbench.tasks.errors import InputError
from skewbench.tasks.ingest.raw_table import RawTable, column_names
from skewbench.tasks.values.numbers import parse_numbers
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


def table_from_grid(grid: pd.DataFrame, expected: list[str]) -> RawTable:
    """`grid` starts at the header, if it has one; `expected` are names that would be in it."""
    grid = grid.loc[_filled_rows(grid)]
    if grid.empty:
        raise InputError("It is empty.")
    first = grid.iloc[0].str.strip()
    # Spreadsheets export blank columns beside a table.
    unused = [at for at in first.index[first == ""] if (grid[at].str.strip() == "").all()]
    grid, first = grid.drop(columns=unused), first.drop(unused)
    has_header = _is_header(first, grid.iloc[1:HEAD_ROWS], expected)
    names = column_names(first.tolist() if has_header else [""] * len(first))
    body = grid.iloc[int(has_header) :]
    if has_header:
        # Files that were joined end to end repeat their header.
        suspects = body[body.iloc[:, 0] == grid.iloc[0, 0]]
        repeats = suspects.index[(suspects == grid.iloc[0]).all(axis=1)]
        body = body.drop(repeats) if len(repeats) else body
    return RawTable(body.set_axis(names, axis=1), label_is_last=not has_header)


def _filled_rows(grid: pd.DataFrame) -> pd.Index | slice:
    blank = grid.index
    for name in grid:
        cells = grid[name] if len(blank) == len(grid) else grid.loc[blank, name]
        blank = cells.index[cells.str.strip() == ""]
        if blank.empty:
            return slice(None)
    return grid.index.difference(blank)


def _is_header(first: pd.Series, body: pd.DataFrame, expected: list[str]) -> bool:
    if body.empty or not set(expected).isdisjoint(first):
        return True
    cells = pd.concat([first.to_frame().T, body]).astype("str").unstack().str.strip()
    cells = cells[~cells.isin(MISSING + NO_VALUE)]
    is_number = parse_numbers(cells, ".").notna() | parse_numbers(cells, ",").notna()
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
