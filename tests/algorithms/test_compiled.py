"""The cache of compiled code."""

import shutil
import subprocess
import sys
from pathlib import Path

from skewbench import algorithms

CALLEE = """
from skewbench.algorithms.compiled import compiled

@compiled
def scaled(value):
    if value < 0:
        raise ValueError("negative")
    return 2 * value
"""
CALLER = """
from skewbench.algorithms.callee import scaled
from skewbench.algorithms.compiled import compiled

@compiled
def total(one, other):
    return scaled(one) + scaled(other)
"""
SCRIPT = """
from skewbench.algorithms.caller import total
print(total(1, 0.25))
try:
    total(1, -1.0)
except ValueError as error:
    print(error)
"""


def test_an_edit_to_a_callee_in_another_file_is_compiled(tmp_path):
    copy = tmp_path / "skewbench/algorithms"
    shutil.copytree(Path(algorithms.__file__).parent, copy, ignore=shutil.ignore_patterns("*.nb?"))
    (copy.parent / "__init__.py").touch()
    (copy / "callee.py").write_text(CALLEE)
    (copy / "caller.py").write_text(CALLER)

    def result():
        command = [sys.executable, "-c", SCRIPT]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        return *done.stdout.split(), done.stderr.count("Compiling")

    assert result() == ("2.5", "negative", 1), "announced once, though there are three compiles"
    assert result() == ("2.5", "negative", 0)
    (copy / "callee.py").write_text(CALLEE.replace("2 * value", "value / 2"))
    assert result() == ("0.625", "negative", 1), "the callee now returns another type"
