"""Timing, and printing the results as Markdown."""

import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from scipy.stats import gmean


def timed(
    work: Callable[[], Any],
    for_seconds: float = 1.0,
    clock: Callable[[], float] = time.process_time,
) -> tuple[float, Any]:
    """The least time of as many calls as begin within `for_seconds`, and the result."""
    times: list[float] = []
    while not times or sum(times) < for_seconds:
        started = clock()
        result = work()
        times.append(clock() - started)
    return min(times), result


def peak_megabytes() -> float:
    """Of this process. `getrusage` would count its parent's peak too."""
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) * 1024 / 1e6


def show(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    show(*columns)
    show(*["---"] * len(columns))


def seconds(value: float) -> str:
    return f"{value * 1e3:.3g} ms" if value < 0.1 else f"{value:.3g} s"


def summarise(ratios: Sequence[float], what: str = "Geometric mean") -> None:
    print(f"\n{what} {gmean(ratios):.1f}x; least {min(ratios):.1f}x.")


def intelex_svc() -> Any:
    try:
        from sklearnex.svm import SVC
    except ImportError:
        return None
    return SVC
