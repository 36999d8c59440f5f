"""The report's figures. Each is drawn for the width of a page, and again for that of a column."""

import base64
import io
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.text import Text

from skewbench.tasks.compare.results import Comparison
from skewbench.tasks.kept import kept
from skewbench.tasks.report import canvas
from skewbench.tasks.report.canvas import COLOURS, INK, LINE, look
from skewbench.tasks.report.measures import COLUMN, PAGE

Drawing = Callable[[float], Figure]  # from a width in points

_TALLEST = 450  # points, which leave room for a caption
_ON_SCREEN = 1.45  # times its size in print
_SHORTEST_AXIS = 100
_MOST_PRINTED_CURVES = 4  # panels


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    svg: bytes
    page_pdf: bytes | None  # unless it is too tall for a page
    column_pdf: bytes | None

    @property
    def address(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        files = {".svg": self.svg, ".pdf": self.page_pdf, "-column.pdf": self.column_pdf}
        for ending, content in files.items():
            if content:
                (folder / f"{self.name}{ending}").write_bytes(content)


def picture(drawing: partial[Drawing], name: str, caption: str) -> Picture:
    """`drawing` is one of this module's, with its inputs."""
    return Picture(name, caption, *kept(_drawn, drawing))


def _drawn(drawing: partial[Drawing]) -> tuple[bytes, bytes | None, bytes | None]:
    with canvas.styled():
        draw = drawing()
        figure = draw(PAGE)
        svg = re.sub(
            rb'(width|height)="([\d.]+)pt"',
            lambda size: b'%b="%.0fpt"' % (size[1], float(size[2]) * _ON_SCREEN),
            _saved(figure, "svg"),
            count=2,
        )
        page = _pdf(figure)
        return svg, page, _pdf(draw(COLUMN)) if page else None


def _pdf(figure: Figure) -> bytes | None:
    if figure.bbox.height > _TALLEST or figure.bbox.width > PAGE + 1:
        return None
    for text in figure.findobj(Text):
        if not text.get_text().isascii():
            text.set_text(canvas.in_print(text.get_text()))
    return _saved(figure, "pdf")


def _saved(figure: Figure, kind: str) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format=kind)
    return buffer.getvalue()


def critical_difference(result: Comparison) -> Drawing:
    """Methods on a line of mean ranks. A bar joins a run in which no pair differs."""
    count, ranks = len(result.ranks), result.ranks

    def draw(width: float) -> Figure:
        figures = canvas.width_of(f"  {count}.00 ")
        names = canvas.labels(ranks, min(width - figures - 0.8 * _SHORTEST_AXIS, 170))
        side = max(map(canvas.width_of, names)) + figures + 4
        # Long names all go on the left, which leaves the axis more room.
        n_left = math.ceil(count / 2) if width - 2 * side >= _SHORTEST_AXIS else count
        length = width - side - (side if n_left < count else 8)
        first_label = 10 + 4 * len(result.cliques)
        top, depth = 2.6 * LINE, first_label + LINE * (n_left - 0.3)
        figure = canvas.blank(width, top + depth)
        box = side / width, 0, length / width, 1
        axes = figure.add_axes(box, xlim=(1, count), ylim=(depth, -top))
        axes.set_axis_off()
        line: dict[str, Any] = {"color": INK, "linewidth": 0.7, "clip_on": False}
        axes.text((1 + count) / 2, -1.7 * LINE, "mean rank", ha="center", color=INK)
        axes.hlines(0, 1, count, **line)
        axes.vlines(range(1, count + 1), 0, -2.5, **line)
        for tick in range(1, count + 1, math.ceil(14 * (count - 1) / length)):
            axes.text(tick, -5, str(tick), ha="center")
        margin = 3 * (count - 1) / length
        for place, (name, rank) in enumerate(zip(names, ranks.values(), strict=True)):
            on_left = place < n_left
            height = first_label + LINE * (place if on_left else count - 1 - place)
            edge = 1 - margin if on_left else count + margin
            axes.plot([rank, rank, edge], [0, height, height], **line)
            label = f"{name}  {rank:.2f} " if on_left else f" {rank:.2f}  {name}"
            label = label.replace(" ", "\N{NO-BREAK SPACE}")  # or a browser would trim it
            axes.text(edge, height, label, ha="right" if on_left else "left", va="center")
        bar: dict[str, Any] = line | {"color": COLOURS[1], "linewidth": 2, "marker": "."}
        for level, (first, last) in enumerate(result.cliques):
            axes.plot([ranks[first], ranks[last]], [5 + 4 * level] * 2, **bar)
        return figure

    return draw


def score_against_time(points: dict[str, tuple[float, float]], title: str) -> Drawing:
    looks: dict[str, Any] = {
        name: look(at, True) | {"linestyle": ""} for at, name in enumerate(points)
    }
    limits = _decades([seconds for seconds, _ in points.values()])

    def draw(width: float) -> Figure:
        names = "mean seconds to fit", f"mean {title}"
        figure, (axes,) = canvas.panels(width, [""], names, looks, xscale="log", xlim=limits)
        _plain_log_ticks(axes)
        axes.grid(alpha=0.25)
        for name, point in points.items():
            axes.plot(*point, markersize=5, **looks[name])
        return figure

    return draw


def gain_against_imbalance(gains: pd.DataFrame, ratios: pd.Series, title: str) -> Drawing:
    """`gains` has a row for each data set, and gets a panel for each column."""
    low, high = min(gains.min(axis=None), 0), max(gains.max(axis=None), 0)
    pad = 0.1 * (high - low) or 0.01
    limits = {"xlim": (ratios.min() / 1.3, ratios.max() * 1.3), "ylim": (low - pad, high + pad)}
    steps = [1] if ratios.max() / ratios.min() > 30 else [1, 2, 5]
    ticks = [step * 10**power for power in range(8) for step in steps]
    ticks = [tick for tick in ticks if limits["xlim"][0] <= tick <= limits["xlim"][1]]

    def draw(width: float) -> Figure:
        names = "imbalance ratio", f"gain in {title}"
        figure, grid = canvas.panels(width, list(gains), names, {}, xscale="log", **limits)
        for axes, (_, own) in zip(grid, gains.items(), strict=True):
            _plain_log_ticks(axes)
            if len(ticks) > 1:
                axes.set_xticks(ticks)
            axes.axhline(0, color=INK, linewidth=0.5)
            axes.plot(ratios[own.index], own, "o", color=COLOURS[0], markersize=2)
        return figure

    return draw


def _decades(values: Sequence[float]) -> tuple[float, float]:
    return 10 ** np.floor(np.log10(min(values) * 0.9)), 10 ** np.ceil(np.log10(max(values) * 1.1))


def _plain_log_ticks(axes: Any) -> None:
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()


def score_against_setting(means: pd.DataFrame, names: tuple[str, str]) -> Drawing:
    """A line for each column, over the index's values, which are spaced evenly."""
    looks = {name: look(at, True) for at, name in enumerate(means)}

    def draw(width: float) -> Figure:
        figure, (axes,) = canvas.panels(width, [""], names, looks, xlim=(-0.5, len(means) - 0.5))
        step = math.ceil(len(means) * 24 / width)
        shown = canvas.labels(map(str, means.index[::step]), (width - 60) * step / len(means))
        axes.set_xticks(range(0, len(means), step), shown)
        axes.grid(alpha=0.25)
        for name, own in means.items():
            axes.plot(range(len(means)), own, **looks[name])
        return figure

    return draw


def curves(
    panels: dict[str, dict[str, Any]],
    x: np.ndarray,
    names: list[str],
    labels: tuple[str, str],
    **limits: Any,
) -> Drawing:
    """A panel for each title, with a curve for each of the `names` that it has."""
    looks = {name: look(at) for at, name in enumerate(names)}

    def draw(width: float) -> Figure:
        # So many are legible only on a screen, which is wider.
        width = width if len(panels) <= _MOST_PRINTED_CURVES else 1.4 * PAGE
        legend = looks if len(names) > 1 else {}
        figure, grid = canvas.panels(width, list(panels), labels, legend, **limits)
        for axes, lines in zip(grid, panels.values(), strict=True):
            axes.locator_params(axis="x", nbins=5 if len(grid) == 1 else 2)
            axes.xaxis.set_major_formatter("{x:g}")
            for name, y in lines.items():
                axes.plot(x, y, **looks[name])
        return figure

    return draw
