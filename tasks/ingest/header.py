"""What stands above a table's rows: a title, and up to two rows of names."""

import statistics

import numpy as np
import pandas as pd

from skewbench.tasks.ingest.raw_table import Hints
from skewbench.tasks.values.cells import written_values
from skewbench.tasks.values.numbers import are_numbers, parse_numbers

HEAD_ROWS = 300
Cells = list[str]


def count_title_rows(head: list[Cells], hints: Hints) -> int:
    """How many rows, blank or with a few words, stand above the table."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    # The usual row is the measure, for one row that spills over must not make titles of the rest.
    usual = statistics.median_high([count for count in filled if count > 1] or [1])
    if hints.trained:
        return _rows_above_names(head, hints)
    for number, (row, count) in enumerate(zip(head, filled, strict=True)):
        is_comment = count < usual and bool(row) and row[0].startswith(("#", "sep="))
        is_full = count >= usual or count > max(1, min(3, usual / 2))
        if not is_comment and (is_full or hints.count_expected(row[1:])):
            return number
    return len(head)


def _rows_above_names(head: list[Cells], hints: Hints) -> int:
    """New rows may be as blank as a title, so only a model's own names show where they start."""
    named = [hints.count_expected(row) for row in head]
    if not any(named):
        width = statistics.mode([len(row) for row in reversed(head) if row] or [0])
        return next((at for at, row in enumerate(head) if len(row) >= max(width, 1)), len(head))
    return next(at for at, count in enumerate(named) if 2 * count > max(named))


def header_rows(head: pd.DataFrame, hints: Hints) -> list[Cells]:
    """The first rows of a grid of text, as far as they hold names."""
    head = head.iloc[:HEAD_ROWS]
    top = head.iloc[:2].to_numpy().tolist()
    if hints.trained:
        if not hints.count_expected(top[0]):
            return []
        other_names = {*hints.trained.other_names, *hints.trained.other_names.values()}
        second = {cell.strip() for row in top[1:] for cell in row} - {""}
        return top if 2 * len(second & other_names) > len(second) else top[:1]
    # A hundred columns settle it as well as thousands.
    cells = _filled_cells(head.iloc[:, -100:])
    if not (hints.count_expected(top[0]) or _is_header(cells)):
        return []
    return top if _is_second_header(cells, hints.count_expected(top[-1]) > 0) else top[:1]


def _filled_cells(head: pd.DataFrame) -> pd.DataFrame:
    """Each cell that holds something, with its row, under the place of its column."""
    rows, places = np.indices(head.shape).reshape(2, -1)
    text = written_values(pd.Series(head.to_numpy().ravel(), places, "str"))
    cells = pd.DataFrame({"cell": text, "row": rows}).dropna()
    return cells.assign(is_number=are_numbers(cells["cell"]))


def _against_those_below(cells: pd.DataFrame, row: int) -> pd.DataFrame:
    """A row's cells, with whether each heads numbers, and whether it recurs under itself."""
    top, below = cells[cells["row"] == row], cells[cells["row"] > row]
    recurs = (below["cell"] == top["cell"].reindex(below.index)).groupby(level=0).any()
    return top.assign(
        heads_numbers=below["is_number"].groupby(level=0).mean().reindex(top.index) > 0.9,
        recurs=recurs.reindex(top.index, fill_value=False),
    )


def _is_header(cells: pd.DataFrame) -> bool:
    top = _against_those_below(cells, 0)
    numeric = top[top["heads_numbers"]]
    if numeric.empty:
        return bool(top["recurs"].mean() < 0.5)
    if not numeric["is_number"].all():
        return True
    # Numbers head the numeric columns. They are names if they count up, as 0, 1, 2 or years do.
    steps = parse_numbers(numeric["cell"], ".").diff().dropna()
    return len(steps) > 0 and bool((steps == 1).all()) and not top["recurs"].all()


def _is_second_header(cells: pd.DataFrame, is_expected: bool) -> bool:
    """Longer names, or units: words that stand over numbers, and are found nowhere below."""
    second = _against_those_below(cells, 1)
    if second["is_number"].any() or second["recurs"].any():
        return False
    return bool(second["heads_numbers"].sum() >= (1 if is_expected else 2))


def name_columns(rows: list[Cells], hints: Hints) -> tuple[Cells, Cells]:
    """Each column's name, and what the other header row, if any, calls it."""
    first, second = ([cell.strip() for cell in row] for row in (rows[0], rows[-1]))
    if len(rows) == 1:
        return first, [""] * len(first)

    def merit(row: Cells) -> tuple[bool, int]:
        return len(set(row)) == len(row), hints.count_expected(row)

    if merit(second) > merit(first):
        first, second = second, first
    names = [one or other for one, other in zip(first, second, strict=True)]
    return names, second
