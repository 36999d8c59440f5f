"""Timing a program on the clock, which needs an idle machine."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

SKEWBENCH = ["-m", "skewbench"]
RUN = [*SKEWBENCH, "run", "--out", "out"]
QUICK = [*RUN, "quick", "--jobs", "2"]


def run(folder: str | Path, *arguments: str, **variables: str) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the command and all its children together."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-P", *arguments],
        cwd=folder,
        env=os.environ | variables,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    while True:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        with suppress(psutil.TimeoutExpired):
            assert process.wait(1) == 0, arguments
            return time.perf_counter() - started, peak / 1e6
