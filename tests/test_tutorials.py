"""Runs the tutorials' blocks as written, in order."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
DOCS = Path(__file__).parents[1] / "docs"
BLOCK = re.compile(r"(?:Save this as `(\S+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)
PROGRESS = re.compile("^Starting|^Trials|trials? to compute")


@pytest.mark.parametrize(
    ("page", "result"),
    [
        ("tutorial-table.md", "scored.csv"),
        ("tutorial-method.md", "results/table/report.html"),
        ("python.md", "results/table/report.html"),
    ],
)
def test_tutorial(tmp_path, page, result):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for file, language, text in BLOCK.findall((DOCS / page).read_text()):
        if file:
            (tmp_path / file).write_text(text)
            continue
        if "skewbench.evaluate" in text:  # under an event loop, as in a notebook
            text = (
                f"import asyncio\nasync def cell():\n    exec({text!r}, {{}})\nasyncio.run(cell())"
            )
        command = {"sh": ["sh", "-ec"], "python": [sys.executable, "-c"]}[language]
        done = subprocess.run(
            [*command, text], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        assert all(map(PROGRESS.search, done.stderr.splitlines())), done.stderr
    assert (tmp_path / result).exists()
