"""Keeping users' text as text, in each format that it is written to."""

import re
from pathlib import Path

import pandas as pd

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"}
_LATEX |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\u00b1": r"$\pm$"}
_LATEX |= {"\u2020": r"$\dagger$"}
# After a row's end, [ and * would be read as its options.
_LATEX |= {"[": "{[}", "]": "{]}", "*": "{*}", "\n": " ", "\r": " "}
_FORMULA = re.compile(r"[=+\-@\t\r]")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def latex(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))


def markdown(text: str) -> str:
    return re.sub(r"[^\w .,:()=-]|_", lambda match: f"&#{ord(match[0])};", text)


def spreadsheet_cell(cell: object) -> object:
    """With an apostrophe before text that a spreadsheet would run as a formula."""
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def write_csv(table: pd.DataFrame, path: Path | None) -> str | None:
    safe = table.rename(columns=spreadsheet_cell)
    for place in (at for at, kind in enumerate(safe.dtypes) if kind.kind == "O"):
        cells = safe.iloc[:, place]
        safe.isetitem(place, cells.map({cell: spreadsheet_cell(cell) for cell in cells.unique()}))
    return safe.to_csv(path, index=False, lineterminator="\n")
