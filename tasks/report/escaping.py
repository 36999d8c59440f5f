"""Keeping users' text as text, in each format that it is written to."""

import re
import unicodedata
from pathlib import Path

import pandas as pd
from anyascii import anyascii

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"}
_LATEX |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
# After a row's end, [ and * would be read as its options.
_LATEX |= {"[": "{[}", "]": "{]}", "*": "{*}"}
_LATEX |= {"\u00df": r"{\ss}", "\u00f8": r"{\o}", "\u00e6": r"{\ae}", "\u0142": r"{\l}"}
_SYMBOLS = {
    **{"\u00b1": "pm", "\u00d7": "times", "\u00b7": "cdot", "\u2020": "dagger", "\u2022": "bullet"},
    **{"\u2264": "leq", "\u2265": "geq", "\u2260": "neq", "\u2248": "approx", "\u221e": "infty"},
    **{"\u2192": "rightarrow", "\u2190": "leftarrow", "\u2218": "circ", "\u2113": "ell"},
    # The Greek letters that do not look like Latin ones.
    **{
        unicodedata.lookup(f"GREEK {case} LETTER {name.upper().replace('MBD', 'MD')}"): name
        for case, names in {
            "SMALL": "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi "
            "rho sigma tau upsilon phi chi psi omega",
            "CAPITAL": "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega",
        }.items()
        for name in names.split()
    },
}
_LATEX |= {character: f"$\\{name}$" for character, name in _SYMBOLS.items()}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308", "`'^~=u.\"", strict=True))
_ACCENTS |= {"\u030a": "r", "\u030b": "H", "\u030c": "v", "\u0327": "c"}
_FOLDERS = re.compile(r"""[^\s'"(=]*[/\\](?=[^\s/\\]+\.py:)""")
_FORMULA = re.compile(r"[=+\-@\t\r]")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def plain_text(text: str) -> str:
    """For print: on one line, and without the folders before a user's file.py:Name."""
    text = _FOLDERS.sub("", text) if ".py:" in text else text
    return "".join(each if each.isprintable() else " " for each in text)


def spelt_for_latex(text: str) -> str:
    """With Latin letters for all that pdflatex cannot set without further packages."""
    composed = unicodedata.normalize("NFKC", plain_text(text))
    return "".join(each if _command(each) else anyascii(each) for each in composed)


def latex(text: str) -> str:
    return "".join(map(_command, spelt_for_latex(text)))


def latex_prose(text: str) -> str:
    """A paragraph or a caption, in which even a long name finds a place to break."""
    pieces = re.split(r"(\S{12})(?=\S{8})", spelt_for_latex(text))
    breaks = (latex(piece) + r"\penalty500{}" * (at % 2) for at, piece in enumerate(pieces))
    return r"\sloppy " + "".join(breaks)


def _command(character: str) -> str:
    """Or nothing, if there is none."""
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return _LATEX.get(character, character * character.isascii())


def latex_label(name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", anyascii(name))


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
