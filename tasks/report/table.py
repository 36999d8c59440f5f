"""A table that can be shown in the page, and written as CSV and LaTeX."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import pandas as pd


class Cell(NamedTuple):
    value: float | str | None
    text: str
    spread: float | None = None
    is_best: bool = False
    shade: float = 0.0  # 0 to 1
    partial: str = ""  # for a mean of only some splits, how many: "7 of 10"
    mark: str | None = None  # if it was tested: a sign of what was found, or ""


def number(value: float | None, digits: int = 3, sign: str = "") -> Cell:
    if value is None or pd.isna(value):
        return Cell(None, "")
    return Cell(float(value), f"{value:{sign}.{digits}f}")


def p_value(value: float | None) -> Cell:
    if value is None:
        return Cell(None, "")
    return Cell(value, f"{value:.3f}" if value >= 0.001 else f"{value:.0e}")


def words(text: object) -> Cell:
    return Cell(str(text), str(text))


@dataclass
class Table:
    name: str  # of its files, if it is to have any
    caption: str
    header: list[str]
    rows: list[list[Cell]] = field(default_factory=list)
    is_prose: bool = False  # its cells wrap, and are set to the left
    n_summary_rows: int = 0  # at its end; they are left out of its CSV
    n_key_columns: int = 1  # that name a row, and so are repeated if it is cut
    in_print: Table | None = None  # a leaner one for LaTeX, which otherwise sets no prose

    def without(self, *titles: str) -> Self:
        kept = [at for at, title in enumerate(self.header) if title not in titles]
        rows = [[row[at] for at in kept] for row in self.rows]
        return replace(self, header=[self.header[at] for at in kept], rows=rows)

    def values(self) -> pd.DataFrame:
        columns, rows = [], self.rows[: len(self.rows) - self.n_summary_rows]
        for place, title in enumerate(self.header):
            cells = [row[place] for row in rows]
            columns.append(pd.Series([cell.value for cell in cells], name=title))
            if any(cell.spread is not None for cell in cells):
                columns.append(pd.Series([cell.spread for cell in cells], name=f"{title} sd"))
            if any(cell.partial for cell in cells):
                columns.append(pd.Series([cell.partial for cell in cells], name=f"{title} partial"))
        return pd.concat(columns, axis=1)
