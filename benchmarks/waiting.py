"""What a user waits for, beside the last release. It needs a git clone, and an idle machine."""

import compileall
import io
import subprocess
import tarfile
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import pandas as pd

from benchmarks.command import QUICK, SKEWBENCH, run
from benchmarks.timing import heading, show
from skewbench.tasks.ingest.store import ingest
from skewbench.tasks.study import DatasetSpec
from skewbench.tasks.workspace import Workspace

RELEASE = "c500edd"
_CLONE = Path(__file__).parents[1]
_SMALLEST = [*SKEWBENCH, "run", "--datasets", "glass", "--methods", "logistic", "--fresh"]


@dataclass
class _Installation:
    code: Path
    scratch: Path
    home: str = ""

    def first_run(self) -> float:
        """In a new folder and with empty caches, as after `pip install`."""
        self.home = tempfile.mkdtemp(dir=self.scratch)
        return self.seconds(*QUICK)

    def seconds(self, *arguments: str) -> float:
        caches = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME"], f"{self.home}/cache")
        return run(self.home, *arguments, PYTHONPATH=str(self.code), **caches)[0]


def against_release() -> None:
    heading("Waiting", "Command", RELEASE, "Now", "Ratio")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        both = [_Installation(code, folder) for code in (_released(folder / "release"), _CLONE)]
        _compare("The first `run quick`", [each.first_run for each in both], turns=3)
        for title, command in {
            "`run quick` again": QUICK,
            "`predict`": [*SKEWBENCH, "predict", "out/models/pima", str(_rows_of("pima", folder))],
            "The smallest study": [*_SMALLEST, "--workspace", "small"],
        }.items():
            _compare(title, [partial(each.seconds, *command) for each in both], turns=7)


def _compare(title: str, timers: list[Callable[[], float]], turns: int) -> None:
    """They take turns, since the machine's speed drifts."""
    times = [[timer() for timer in timers] for _ in range(turns)]
    then, now = map(median, zip(*times, strict=True))
    show(title, f"{then:.1f} s", f"{now:.1f} s", f"{now / then:.2f}")


def _released(folder: Path) -> Path:
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=_CLONE)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder)
    compileall.compile_dir(folder, quiet=1)
    return folder


def _rows_of(name: str, folder: Path) -> Path:
    workspace = Workspace.open(folder / "workspace")
    dataset = ingest(DatasetSpec(catalogue=name), workspace)
    file = folder / "rows.csv"
    pd.read_parquet(workspace.table(dataset.digest)).to_csv(file, index=False)
    return file
