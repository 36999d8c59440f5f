"""A report's tables and figures as files for a paper, and the results.tex that includes them."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from skewbench.tasks.report import latex_table
from skewbench.tasks.report.escaping import latex_label, latex_prose, write_csv
from skewbench.tasks.report.figures import Picture
from skewbench.tasks.report.measures import PAGE
from skewbench.tasks.report.table import Table

_BEGINNING = r"""% Compile this by itself, or put it in a paper that uses booktabs and graphicx:
%     \newcommand{\resultsdir}{path/to/this/folder/}
%     \input{\resultsdir results}
\providecommand{\resultsdir}{}
\def\resultsend{}
\expandafter\ifx\csname @nodocument\endcsname\relax\else
\documentclass{article}
\usepackage{booktabs}
\usepackage{graphicx}
\def\resultsend{\end{document}}
\begin{document}
\fi
"""
_PLACES = {"datasets": -2, "scores-": -1, "chosen-settings": 1, "pairs-": 2}
_PARTS_AT_ONCE = 4  # LaTeX can hold only so many floats back


def write_parts(parts: Iterable[object], folder: Path) -> list[str]:
    """Write the tables and pictures that have a name, and give the LaTeX that includes them."""
    included = []
    for part in sorted(parts, key=_place_in_a_paper):
        if isinstance(part, Table) and part.name:
            included += _write_table(part, folder / "tables")
        elif isinstance(part, Picture) and part.name:
            part.write(folder / "figures")
            included += [_figure(part)] if part.page_pdf else []
    return included


def write_results(statements: list[str], included: list[str], folder: Path) -> None:
    lines = [_BEGINNING, *(rf"{{{latex_prose(each)}\par}}" for each in statements), ""]
    for number, source in enumerate(included, 1):
        lines += [source, r"\clearpage"] if number % _PARTS_AT_ONCE == 0 else [source]
    (folder / "results.tex").write_text("\n".join([*lines, "\\resultsend\n"]), encoding="utf-8")


def _place_in_a_paper(part: object) -> int:
    name = getattr(part, "name", "")
    return next((place for start, place in _PLACES.items() if name.startswith(start)), 0)


def _write_table(table: Table, folder: Path) -> list[str]:
    folder.mkdir(parents=True, exist_ok=True)
    write_csv(table.values(), folder / f"{table.name}.csv")
    if table.is_prose and not table.in_print:
        return []
    table = replace(table.in_print or table, name=table.name)
    source = "\n".join([r"% Needs \usepackage{booktabs}", *latex_table.floats(table)])
    (folder / f"{table.name}.tex").write_text(source, encoding="utf-8")
    return [rf"\input{{\resultsdir tables/{table.name}.tex}}"]


def _figure(picture: Picture) -> str:
    """At the size for which it was drawn, so that its text keeps its size."""

    def graphic(suffix: str) -> str:
        return rf"\includegraphics{{\resultsdir figures/{picture.name}{suffix}.pdf}}"

    kind, shown = "figure*", graphic("")
    if picture.column_pdf:
        kind = "figure"
        shown = rf"\ifdim\linewidth<{PAGE + 2:g}pt {graphic('-column')}\else{shown}\fi"
    caption = rf"\caption{{{latex_prose(picture.caption)}}}"
    label = rf"\label{{fig:{latex_label(picture.name)}}}"
    lines = rf"\begin{{{kind}}}[tp]", r"\centering", shown, caption + label, rf"\end{{{kind}}}"
    return "\n".join(lines)
