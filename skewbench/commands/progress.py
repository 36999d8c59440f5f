"""Showing a run's plan and progress: a bar in a terminal, and lines in a log."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from rich import progress
from rich.console import Console

from skewbench.commands.terminal import say

if TYPE_CHECKING:
    from skewbench.tasks.train.plan import Plan

SECONDS_BETWEEN_LINES = 30


def tell_findings(plan: Plan) -> None:
    for spec, dataset in zip(plan.study.datasets, plan.datasets, strict=True):
        for finding in dataset.findings:
            if finding.is_notable and not spec.catalogue:
                say(f"{dataset.name}: {finding.message}")


class Display:
    def __init__(self, bar: progress.Progress) -> None:
        self._bar, self._started = bar, time.monotonic()
        self._line = bar.add_task("Starting", total=None)
        self._state = "Starting, and reading the data"

    def planned(self, plan: Plan, estimate: str) -> None:
        self._bar.console.out(estimate, highlight=False)
        tell_findings(plan)

    def advanced(self, done: int, total: int) -> None:
        self._bar.update(self._line, completed=done, total=total, description="Trials")
        self._state = f"Trials: {done:,} of {total:,}"

    def write_lines(self, is_over: threading.Event) -> None:
        while not is_over.wait(SECONDS_BETWEEN_LINES):
            elapsed = timedelta(seconds=round(time.monotonic() - self._started))
            self._bar.console.out(f"{self._state}, after {elapsed}.", highlight=False)


@contextmanager
def showing_progress() -> Iterator[Display]:
    console, is_over = Console(stderr=True), threading.Event()
    columns = "{task.description}", progress.BarColumn(), progress.MofNCompleteColumn()
    with progress.Progress(
        *columns,
        progress.TimeElapsedColumn(),
        console=console,
        refresh_per_second=2,
        redirect_stdout=Console().is_terminal,
        disable=not console.is_interactive,
    ) as bar:
        display = Display(bar)
        if not console.is_interactive:
            threading.Thread(target=display.write_lines, args=[is_over], daemon=True).start()
        try:
            yield display
        finally:
            is_over.set()
