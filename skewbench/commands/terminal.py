"""Printing. Users' text is never read as markup."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from skewbench.tasks.errors import printable


def say(text: str, style: str = "") -> None:
    Console().print(Text(printable(text), style), soft_wrap=True)


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for title in header:
        table.add_column(Text(printable(title)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console()
    # Piped output has no width to fit, and a folded name cannot be searched for.
    (console if console.is_terminal else Console(width=1000)).print(table)


def show_ranking(entry: dict[str, Any]) -> None:
    """`entry` is one metric's, in comparison.json."""
    # Not at the top: it brings scipy, which the commands that only print do without.
    from skewbench.tasks.compare.results import Comparison

    result = Comparison.model_validate(entry)
    direction, control = (
        "" if result.higher_is_better else " (lower is better)",
        str(result.control),
    )
    rows = [
        (method, f"{rank:.2f}", f"{result.means[method]:.4f}", result.standing(method, control))
        for method, rank in result.ranks.items()
    ]
    if rows:
        mean = f"Mean {result.title}{direction}"
        show_table(["Method", "Mean rank", mean, f"Against {control}"], rows)
    for note in result.left_out:
        say(note)
    say(result.verdict, "bold")
