"""A table that can be shown in the page, and written as CSV and LaTeX."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from skewbench.tasks.report.escaping import latex, write_csv


class Cell(NamedTuple):
    value: float | str | None
    text: str
    spread: float | None = None
    is_best: bool = False
    shade: float = 0.0  # 0 to 1
    partial: str = ""  # for a mean of only some splits, how many: "7 of 10"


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
    name: str  # of its files
    caption: str
    header: list[str]
    rows: list[list[Cell]] = field(default_factory=list)
    is_prose: bool = False  # its cells wrap, and are set to the left

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        write_csv(self._values(), folder / f"{self.name}.csv")
        (folder / f"{self.name}.tex").write_text(self._latex(), encoding="utf-8")

    def _values(self) -> pd.DataFrame:
        columns = []
        for place, title in enumerate(self.header):
            cells = [row[place] for row in self.rows]
            columns.append(pd.Series([cell.value for cell in cells], name=title))
            if any(cell.spread is not None for cell in cells):
                columns.append(pd.Series([cell.spread for cell in cells], name=f"{title} sd"))
            if any(cell.partial for cell in cells):
                columns.append(pd.Series([cell.partial for cell in cells], name=f"{title} partial"))
        return pd.concat(columns, axis=1)

    def _latex(self) -> str:
        def shown(cell: Cell) -> str:
            text = rf"\textbf{{{latex(cell.text)}}}" if cell.is_best else latex(cell.text)
            text += "" if cell.spread is None else rf" $\pm$ {cell.spread:.3f}"
            return text + rf"$^\dagger$ ({cell.partial})" * bool(cell.partial)

        alignment = "l" + ("l" if self.is_prose else "r") * (len(self.header) - 1)
        lines = [r"% Needs \usepackage{booktabs}", r"\begin{table}", r"\centering"]
        lines += [rf"\caption{{{latex(self.caption)}}}", rf"\begin{{tabular}}{{{alignment}}}"]
        lines += [r"\toprule", " & ".join(map(latex, self.header)) + r" \\", r"\midrule"]
        lines += [" & ".join(map(shown, row)) + r" \\" for row in self.rows]
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])
