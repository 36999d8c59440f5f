"""What --dry-run says that a study will take, beside what it then takes."""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.command import RUN
from benchmarks.growth import Shape, write_table
from benchmarks.timing import heading, show

SHAPES = {
    "usual": Shape(3000, 20, 2),
    "wide": Shape(600, 2000, 2),
    "long": Shape(100_000, 10, 2),
    "many classes": Shape(3000, 20, 100),
}
_SECONDS = {"s": 1, "min": 60, "h": 3600}


def _said(folder: str, *options: str) -> str:
    study = ["table.csv", "--target", "label", "--repeats", "1", "--jobs", "1"]
    command = [sys.executable, "-P", *RUN, *study, *options]
    return subprocess.check_output(command, cwd=folder, text=True, stderr=subprocess.STDOUT)


def dry_run() -> None:
    columns = "Table", "Rows", "Columns", "Classes", "`--dry-run` takes", "It says", "Fitting takes"
    heading("The default methods: one split and the refit, on one worker", *columns, "Ratio")
    for name, shape in SHAPES.items():
        with tempfile.TemporaryDirectory() as folder:
            write_table(Path(folder, "table.csv"), shape)
            started = time.perf_counter()
            words = _said(folder, "--dry-run")
            waited = time.perf_counter() - started
            ((number, unit),) = re.findall(r"([\d.]+)\s+(s|min|h)\s+of\s+fitting", words)
            said = float(number) * _SECONDS[unit]
            _said(folder)
            taken = json.loads(Path(folder, "out/summary.json").read_text())["seconds"]["fitting"]
        times = (f"{each:.0f} s" for each in (waited, said, taken))
        show(name, *(f"{each:,}" for each in shape[:3]), *times, f"{said / taken:.2f}")
