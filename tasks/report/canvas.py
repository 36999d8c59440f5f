"""Laying a figure out at a given width, in points, so that nothing needs scaling."""

import math
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import zip_longest
from typing import Any

import matplotlib
from anyascii import anyascii
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from skewbench.tasks.report.escaping import plain_text
from skewbench.tasks.report.measures import COLUMN, FIGURE_FONT, PAGE, has_glyph, text_width

SIZE, LINE = 8.5, 11.0  # of all text
INK = "#333333"
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444")
_DASHES, _MARKERS = ("-", "--", ":", "-."), "os^Dv"
_STYLE: Any = {
    "text.parse_math": False,  # a $ in a name is a dollar
    "font.size": SIZE,
    "font.family": "serif",
    "font.serif": [FIGURE_FONT, "Times New Roman", "Liberation Serif"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.titlesize": SIZE,
    "axes.titley": 1,
    "axes.titlepad": 3,
    "xtick.major.size": 2,
    "ytick.major.size": 2,
    "xtick.major.pad": 2,
    "ytick.major.pad": 2,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "svg.hashsalt": "skewbench",
    "svg.fonttype": "none",  # the browser draws the text, in whatever script it is
    "pdf.fonttype": 42,
}
_LEFT, _RIGHT, _BETWEEN = 42.0, 9.0, 12.0
_HANDLE = 33.0  # a legend's line, with the space on both sides of it
_ELLIPSIS = "\u2026"


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        yield


def blank(width: float, height: float) -> Figure:
    return Figure(figsize=(width / 72, height / 72), dpi=72)


def look(place: int, has_markers: bool = False) -> dict[str, Any]:
    """Told apart without colour too."""
    turn, colour = divmod(place, len(COLOURS))
    marker = _MARKERS[place % len(_MARKERS)] if has_markers else ""
    return {"color": COLOURS[colour], "linestyle": _DASHES[turn % len(_DASHES)], "marker": marker}


def in_print(text: str) -> str:
    """With Latin letters for the characters that the PDF's font lacks."""
    return "".join(each if has_glyph(each, FIGURE_FONT) else anyascii(each) for each in text)


def width_of(text: str) -> float:
    return text_width(in_print(text), SIZE, FIGURE_FONT)


def labels(names: Iterable[str], room: float) -> list[str]:
    """Shortened to fit, and still all different."""
    names = [plain_text(name) for name in names]
    short = [_fitted(name, room) for name in names]
    for label in (label for label, count in Counter(short).items() if count > 1):
        alike = [at for at, each in enumerate(short) if each == label]
        letters = zip_longest(*(names[at] for at in alike))
        start = max(next((at for at, each in enumerate(letters) if len({*each}) > 1), 0) - 3, 0)
        for at in alike:  # from just before where they part
            short[at] = _fitted(_ELLIPSIS * bool(start) + names[at][start:], room, head=0.9)
    counts = Counter(short)
    return [
        _fitted(f"{at + 1}: {label}", room) if counts[label] > 1 else label
        for at, label in enumerate(short)
    ]


def _fitted(name: str, room: float, head: float = 0.5) -> str:
    """Without as much of its middle as must go."""
    label, kept = name, min(len(name), int(room))
    while width_of(label) > room and kept > 2:
        kept -= 1
        front = round(kept * head)
        label = name[:front] + _ELLIPSIS + name[len(name) - kept + front :]
    return label


def panels(
    width: float,
    titles: list[str],
    axis_names: tuple[str, str],
    legend: dict[str, dict[str, Any]],
    **settings: Any,
) -> tuple[Figure, list[Axes]]:
    """A grid of axes that share their scales, above a legend of lines that look as given."""
    across = min(len(titles), max(2, int(width // 110)))
    down, is_alone = math.ceil(len(titles) / across), len(titles) == 1
    wide = (width - _LEFT - _RIGHT - _BETWEEN * (across - 1)) / across
    high = min(0.62 * wide, 140 if width > PAGE or is_alone else max(400 / down - 2 * LINE, 32))
    above = (1.5 if any(titles) else 0.5) * LINE
    names = labels(legend, width - _HANDLE - 4)
    per_line = max(1, int((width - 4) // (_HANDLE + max(map(width_of, names), default=0))))
    below = 2.6 * LINE + (math.ceil(len(names) / per_line) + 0.4) * LINE * bool(names)
    height = down * (high + above) + below
    figure, grid = blank(width, height), []
    for place, title in enumerate(labels(titles, wide + _BETWEEN - 3)):
        row, column = divmod(place, across)
        left, bottom = _LEFT + column * (wide + _BETWEEN), height - (row + 1) * (high + above)
        box = left / width, bottom / height, wide / width, high / height
        grid.append(axes := figure.add_axes(box, title=title, **settings))
        axes.tick_params(labelleft=column == 0, labelbottom=place + across >= len(titles))
        axes.locator_params(axis="y", nbins=5 if is_alone else 3)
    x_name, y_name = (_fitted(plain_text(name), min(COLUMN, height)) for name in axis_names)
    middle = (_LEFT + width - _RIGHT) / 2 / width
    figure.text(middle, (below - 1.5 * LINE) / height, x_name, ha="center", va="top")
    figure.text(1 / width, (height + below) / 2 / height, y_name, va="center", rotation=90)
    if names:
        _add_legend(figure, dict(zip(names, legend.values(), strict=True)), per_line)
    return figure, grid


def _add_legend(figure: Figure, looks: dict[str, dict[str, Any]], per_line: int) -> None:
    handles = [Line2D([], [], **each) for each in looks.values()]
    spacing: dict[str, Any] = {"labelspacing": 0.28, "columnspacing": 1, "handletextpad": 0.5}
    spacing |= {"handlelength": 2.4, "borderpad": 0, "borderaxespad": 0.2}
    legend = figure.legend(
        handles, ["."] * len(looks), loc="lower center", frameon=False, ncols=per_line, **spacing
    )
    for text, name in zip(legend.get_texts(), looks, strict=True):
        text.set_text(name)  # given directly, a name that starts with _ would be hidden
