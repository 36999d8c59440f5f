import shutil
import subprocess
import sys
from pathlib import Path

from skewbench import algorithms

SCRIPT = """
import numpy as np
from skewbench.algorithms.svm.kernels import GAUSSIAN, kernel_into, lift

points, out = lift(np.array([[0.0], [1.0]]), np.zeros(1)), np.empty((2, 2))
kernel_into(out, GAUSSIAN, 1.0, points, points.T.copy())
print(round(out[0, 1], 3), sum(kernel_into.stats.cache_hits.values()))
"""
EDIT = """

@compiled
def raise_two_to(values):
    values[:] = 7
"""


def test_an_edit_to_a_callee_in_another_file_is_compiled(tmp_path):
    copy = tmp_path / "skewbench/algorithms"
    shutil.copytree(Path(algorithms.__file__).parent, copy)
    (copy.parent / "__init__.py").touch()

    def result():
        return subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=tmp_path, text=True)

    result()
    assert result().split() == ["0.368", "1"], "exp(-1), from the cache"
    with (copy / "svm/exponential.py").open("a") as callee:
        callee.write(EDIT)
    assert result().split() == ["7.0", "0"]


def test_compiling_is_announced_once_and_loading_is_not(tmp_path):
    copy = tmp_path / "skewbench/algorithms"
    shutil.copytree(Path(algorithms.__file__).parent, copy, ignore=shutil.ignore_patterns("*.nb?"))
    (copy.parent / "__init__.py").touch()
    script = (
        "import numpy as np; from skewbench.algorithms.svm.kernels import lift;"
        "[lift(np.eye(2), np.zeros(2), 1.0, each) for each in (np.float32, np.float64)]"
    )
    first, second = (
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
        for _ in range(2)
    )
    assert (first.stderr.count("Compiling"), second.stderr) == (1, "")
