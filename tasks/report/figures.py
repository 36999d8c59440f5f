"""The report's figures. Each is shown in the page, and saved as SVG and PDF."""

import base64
import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from skewbench.tasks.compare.results import Comparison

_STYLE: Any = {
    "text.parse_math": False,  # a $ in a name is a dollar
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.hashsalt": "skewbench",
    "pdf.fonttype": 42,
}
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444")
_DASHES, _MARKERS = ("-", "--", ":", "-."), "os^Dv"
_INK, _LONGEST_NAME = "#333333", 36


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    svg: bytes
    pdf: bytes

    @property
    def address(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{self.name}.svg").write_bytes(self.svg)
        (folder / f"{self.name}.pdf").write_bytes(self.pdf)


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        yield


def picture(figure: Figure, name: str, caption: str) -> Picture:
    # Measured once, because savefig would draw everything again for each format to find it.
    box = figure.get_tightbbox().padded(0.08)
    files = {kind: io.BytesIO() for kind in ("svg", "pdf")}
    for kind, buffer in files.items():
        figure.savefig(buffer, format=kind, bbox_inches=box)
    return Picture(name, caption, files["svg"].getvalue(), files["pdf"].getvalue())


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[:17]}\u2026{name[-18:]}"


def _look(place: int) -> dict[str, Any]:
    turn, colour = divmod(place, len(_COLOURS))
    return {"color": _COLOURS[colour], "linestyle": _DASHES[turn % len(_DASHES)]}


def critical_difference(result: Comparison) -> Figure:
    """Methods on a line of mean ranks. A bar joins a run in which no pair differs."""
    count, ranks = len(result.ranks), result.ranks
    first_label = 0.6 + 0.3 * len(result.cliques)
    depth = first_label + 0.75 * math.ceil(count / 2)
    figure = Figure(figsize=(5.5, 0.3 * (depth + 1.4)))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(1, count), ylim=(depth - 0.3, -1.7))
    axes.set_axis_off()
    line: dict[str, Any] = {"color": _INK, "linewidth": 0.9, "clip_on": False}
    axes.plot([1, count], [0, 0], **line)
    axes.text((1 + count) / 2, -1.25, "mean rank (1 is best)", ha="center", color=_INK)
    for tick in range(1, count + 1):
        axes.plot([tick, tick], [0, -0.2], **line)
        if count <= 25 or tick % 5 == 0:
            axes.text(tick, -0.4, str(tick), ha="center")
    margin = 0.03 * (count - 1)
    for place, (method, rank) in enumerate(ranks.items()):
        on_left = place < math.ceil(count / 2)
        height = first_label + 0.75 * (place if on_left else count - 1 - place)
        edge = 1 - margin if on_left else count + margin
        axes.plot([rank, rank, edge], [0, height, height], **line)
        label = f"{_short(method)}  {rank:.2f} " if on_left else f" {rank:.2f}  {_short(method)}"
        weight = "bold" if place == 0 else "normal"
        axes.text(
            edge, height, label, ha="right" if on_left else "left", va="center", weight=weight
        )
    for level, (first, last) in enumerate(result.cliques):
        bar: dict[str, Any] = line | {
            "color": _COLOURS[1],
            "linewidth": 3,
            "marker": "o",
            "markersize": 3,
        }
        axes.plot([ranks[first], ranks[last]], [0.35 + 0.3 * level] * 2, **bar)
    return figure


def _legend(figure: Figure, handles: list[Any], names: list[str]) -> None:
    columns = math.ceil(len(names) / max(12, 5 * figure.get_figheight()))
    legend = figure.legend(
        handles,
        ["."] * len(names),
        loc="upper left",
        bbox_to_anchor=(0.92, 0.9),
        frameon=False,
        ncols=columns,
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(_short(name))  # given directly, a name that starts with _ would be hidden


def score_against_time(points: dict[str, tuple[float, float]], title: str) -> Figure:
    figure = Figure(figsize=(6, 3.4))
    axes = figure.add_subplot(xscale="log", xlabel="mean seconds to fit", ylabel=f"mean {title}")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    times = [seconds for seconds, _ in points.values()]
    axes.set_xlim(
        10 ** np.floor(np.log10(min(times) * 0.9)), 10 ** np.ceil(np.log10(max(times) * 1.1))
    )
    axes.grid(alpha=0.25)
    handles = [
        axes.scatter(*point, color=_look(at)["color"], marker=_MARKERS[at // 7 % 5], s=45, zorder=2)
        for at, point in enumerate(points.values())
    ]
    _legend(figure, handles, list(points))
    return figure


def curves(
    panels: dict[str, dict[str, Any]],
    x: np.ndarray,
    names: list[str],
    labels: tuple[str, str],
    **limits: Any,
) -> Figure:
    """A panel for each title, with a curve for each of the `names` that it has."""
    columns = min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    side = 3.6 if len(panels) == 1 else 2.5
    figure = Figure(figsize=(1.15 * side * columns, side * rows))
    figure.subplots_adjust(hspace=0.45, wspace=0.3, top=0.9, bottom=0.1)
    for place, (title, lines) in enumerate(panels.items()):
        axes = figure.add_subplot(rows, columns, place + 1, xlabel=labels[0], **limits)
        axes.set_title(_short(title), fontsize=9)
        axes.set_ylabel(labels[1] if place % columns == 0 else "")
        axes.locator_params(nbins=3)
        for name, y in lines.items():
            axes.plot(x, y, linewidth=1.1, **_look(names.index(name)))
    if len(names) > 1:
        _legend(figure, [Line2D([], [], **_look(at)) for at in range(len(names))], names)
    return figure
