"""A table as LaTeX floats, each of which fits a page. It needs booktabs and nothing else."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from skewbench.tasks.report.escaping import latex, latex_label, latex_prose, spelt_for_latex
from skewbench.tasks.report.measures import COLUMN, LATEX_FONT, PAGE, PAGE_HEIGHT, text_width
from skewbench.tasks.report.table import Cell, Table, number, words

_SIZE, _LINE, _GAP, _INDENT = 8, 9, 3, 5
# Type of 8 points is cut wider than that of 10, which is what can be measured; and bold more so.
_PLAIN, _BOLD = 1.08, 1.25
_WIDEST_TEXT = 125.0
# The widest that a cell's text may be, and the narrowest that a heading must be.
_WRAPPINGS = (_WIDEST_TEXT, 46.0), (100.0, 36.0), (88.0, 24.0), (68.0, 24.0)
_RULES = 26.0  # and the space around a float
_CAPTION_SIZE, _CAPTION_LINE = 12, 14.5  # as in the largest of the usual classes
_FLOATS_AT_ONCE = 8  # LaTeX can hold only so many back


@dataclass(frozen=True)
class _Box:
    """A cell as it is set."""

    source: str
    width: float
    lines: int


@dataclass(frozen=True)
class _Grid:
    """A table's cells as they are set, the header first."""

    rows: list[list[_Box]]
    widths: list[float]
    blocks: list[list[int]]  # of the columns that share a float

    @classmethod
    def of(cls, table: Table, widest_text: float, narrowest_heading: float) -> Self:
        count, n_keys = len(table.header), table.n_key_columns
        padded = (row + [number(None)] * (count - len(row)) for row in table.rows)
        rows = [[_box(cell, widest_text, "l", "t") for cell in row] for row in padded]
        widths = [max((row[at].width for row in rows), default=0) for at in range(count)]
        header = [
            _box(words(title), max(widths[at], narrowest_heading), _alignment(table, at), "b")
            for at, title in enumerate(table.header)
        ]
        widths = [
            max(width, box.width) + 2 * _GAP for width, box in zip(widths, header, strict=True)
        ]
        runs = _runs(widths[n_keys:], PAGE - sum(widths[:n_keys]))
        blocks = [[*range(n_keys), *(n_keys + at for at in run)] for run in runs]
        return cls([header, *rows], widths, blocks)


def floats(table: Table) -> list[str]:
    """Too wide a table is wrapped, and then cut between columns; too long a one between rows."""
    grid = _Grid.of(table, *_WRAPPINGS[0])
    if len(grid.blocks) > 1:
        tighter = (_Grid.of(table, *wrapping) for wrapping in _WRAPPINGS[1:])
        grid = min(grid, *tighter, key=lambda each: len(each.blocks))
    pieces: list[tuple[list[int], range, bool]] = []
    for columns in grid.blocks:
        is_narrow = sum(grid.widths[at] for at in columns) <= COLUMN
        heights = [_LINE * max(row[at].lines for at in columns) for row in grid.rows]
        caption = _caption_height("" if pieces else table.caption, is_narrow)
        room = PAGE_HEIGHT - _RULES - heights[0] - caption
        pieces += [(columns, part, is_narrow) for part in _runs(heights[1:], room)]

    def written(place: int, columns: list[int], part: range, is_narrow: bool) -> str:
        def line(row: list[_Box]) -> str:
            return " & ".join(row[at].source for at in columns) + r" \\"

        kind = "table" if is_narrow else "table*"
        first_summary = len(table.rows) - table.n_summary_rows
        body = ["\\midrule\n" * (at == first_summary) + line(grid.rows[at + 1]) for at in part]
        which = f" Part {place} of {len(pieces)}." * (len(pieces) > 1)
        caption = rf"\addtocounter{{table}}{{-1}}\caption{{Continued.{which}}}"
        if place == 1:
            caption = rf"\caption{{{latex_prose(table.caption)}{which}}}"
            caption += rf"\label{{tab:{latex_label(table.name)}}}"
        return "\n".join(
            [
                rf"\begin{{{kind}}}[tp]",
                r"\centering",
                rf"{caption}\smallskip",
                rf"\fontsize{{{_SIZE}}}{{{_LINE}}}\selectfont\setlength{{\tabcolsep}}{{{_GAP}pt}}",
                rf"\begin{{tabular}}{{{''.join(_alignment(table, at) for at in columns)}}}",
                *(r"\toprule", line(grid.rows[0]), r"\midrule", *body, r"\bottomrule"),
                r"\end{tabular}",
                rf"\end{{{kind}}}",
                r"\clearpage" * (place % _FLOATS_AT_ONCE == 0),
            ]
        )

    return [written(place, *piece) for place, piece in enumerate(pieces, 1)]


def _caption_height(caption: str, is_narrow: bool) -> float:
    width = text_width(f"Table 10: {caption} Part 1 of 10.", _CAPTION_SIZE, LATEX_FONT)
    return _CAPTION_LINE * math.ceil(width / (COLUMN if is_narrow else PAGE))


def _alignment(table: Table, column: int) -> str:
    return (
        "l"
        if any(isinstance(cell.value, str) for row in table.rows for cell in row[column:][:1])
        else "r"
    )


def _runs(sizes: Sequence[float], room: float) -> list[range]:
    """As few runs of neighbours as fit the room, and about equal ones."""

    def filled(limit: float) -> list[range]:
        starts, used = [0], 0.0
        for at, size in enumerate(sizes):
            if used and used + size > limit:
                starts, used = [*starts, at], 0
            used += size
        return list(map(range, starts, [*starts[1:], len(sizes)], strict=False))

    fewest = len(filled(room))
    tighter = (filled(room * share / 20) for share in range(10, 21))
    return next(runs for runs in tighter if len(runs) == fewest)


def _box(cell: Cell, room: float, side: str, anchor: str) -> _Box:
    size = _SIZE * (_BOLD if cell.is_best else _PLAIN)
    is_text = isinstance(cell.value, str)
    lines = list(_wrapped(spelt_for_latex(cell.text), room / size)) if is_text else [cell.text]
    sources = [latex(line) if is_text else re.sub("^-", "$-$", latex(line)) for line in lines]
    sources = [rf"\textbf{{{each}}}" if cell.is_best else each for each in sources]
    after = "" if cell.spread is None else f"\u00b1{cell.spread:.3f}"
    sources[-1] += latex(after + (cell.mark or ""))
    sources[-1] += rf"$^\dagger$ ({cell.partial})" * bool(cell.partial)
    if cell.mark == "":  # so that the digits line up with those of marked cells
        sources[-1] += r"\phantom{$\circ$}"
    after += "0" * (cell.mark is not None) + f"0 ({cell.partial})" * bool(cell.partial)
    indent = _INDENT if anchor == "t" else 0  # so that a wrapped name is not taken for two
    width = text_width(after, _SIZE * _PLAIN, LATEX_FONT) + max(
        text_width(line if is_text else line.replace("-", "+"), size, LATEX_FONT)
        + indent * bool(at)
        for at, line in enumerate(lines)
    )
    source = (r" \\ " + rf"\hspace*{{{indent}pt}}" * bool(indent)).join(sources)
    if len(lines) > 1:
        source = rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{source}\end{{tabular}}"
    return _Box(source, width, len(lines))


def _wrapped(text: str, ems: float) -> Iterator[str]:
    """Lines broken between words or parts of a name; within one only if no column could hold it."""
    line = ""
    for word in re.split(r"(?<=[ /_:-])|(?=\+\w)", text):
        pieces = [word]
        if text_width(word, _SIZE * _BOLD, LATEX_FONT) > _WIDEST_TEXT:
            pieces = list(word)
        elif text_width(word, 1, LATEX_FONT) > ems:
            pieces = re.split(r"(?<=[a-z])(?=[A-Z])", word)
        for piece in pieces:
            if line and text_width((line + piece).rstrip(), 1, LATEX_FONT) > ems + 1e-9:
                yield line.rstrip()
                line = ""
            line += piece
    yield line
