"""FuzzySVCCV against liquidSVM, the fastest other searcher that we know of.

liquidSVM needs an older Python and is under the AGPL, so it runs in an environment of its own.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.data import BINARY, Rows, rows
from benchmarks.timing import heading, seconds, show, summarise, timed
from skewbench.algorithms import FuzzySVCCV
from skewbench.algorithms.svm.search import PAPER_CS, PAPER_GAMMAS

_SCRIPT = """
import time
import liquidSVM, numpy

given = numpy.load("given.npz")
X, y, grid = given["X"], given["y"], {name: given[name].tolist() for name in ("gammas", "c_values")}
started = time.process_time()
model = liquidSVM.mcSVM(X, y, threads=1, folds=5, scale=0, **grid)
print(time.process_time() - started, len(model.errTrain) // 5)
"""


def _liquid_svm(python: str, data: Rows) -> tuple[float, str]:
    """Its processor time, and how many cells it says that it solved."""
    with tempfile.TemporaryDirectory() as folder:
        # Its gamma is a width.
        grid = {"gammas": PAPER_GAMMAS**-0.5, "c_values": PAPER_CS}
        np.savez(Path(folder, "given.npz"), X=data.X, y=2.0 * data.y - 1, **grid)
        said = subprocess.check_output([python, "-c", _SCRIPT], cwd=folder, text=True)
    time, cells = said.split()[-2:]
    return float(time), cells


def liquid() -> None:
    python = os.environ.get("LIQUIDSVM_PYTHON")
    if not python:
        sys.exit("Set LIQUIDSVM_PYTHON to a Python that has liquidSVM; see docs/performance.md.")
    columns = "Data set", "Rows", "Its cells", "liquidSVM", "FuzzySVCCV", "Ratio"
    heading("The 15 x 15 search, 5 folds, no weights", *columns)
    ratios, model = [], FuzzySVCCV(membership=None, balance=False, refine=False)
    for name, source in BINARY.items():
        data = rows(*source)
        ours, _ = timed(partial(model.fit, data.X, data.y))
        theirs, cells = _liquid_svm(python, data)
        ratios.append(theirs / ours)
        show(name, len(data.y), cells, seconds(theirs), seconds(ours), f"{ratios[-1]:.1f}x")
    summarise(ratios)
