"""What a user waits for, beside the last release. It needs a git clone, and an idle machine."""

import compileall
import io
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import pandas as pd

from benchmarks.command import RUN, SKEWBENCH, run
from benchmarks.timing import heading, show
from skewbench.tasks.ingest.store import ingest
from skewbench.tasks.study import DatasetSpec
from skewbench.tasks.workspace import Workspace

RELEASE = "c500edd"
_CLONE = Path(__file__).parents[1]
_QUICK = [*RUN, "quick", "--jobs", "2"]
_SMALLEST = [*SKEWBENCH, "run", "--datasets", "glass", "--methods", "logistic", "--fresh"]
_TURNS = 7


@dataclass(frozen=True)
class _Installation:
    """Its caches start empty, as after `pip install`."""

    code: Path
    home: Path

    def seconds(self, *arguments: str) -> float:
        caches = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME"], str(self.home / "cache"))
        self.home.mkdir(exist_ok=True)
        return run(self.home, *arguments, PYTHONPATH=str(self.code), **caches)[0]


def against_release() -> None:
    heading("Waiting", "Command", RELEASE, "Now", "Ratio")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        codes = _released(folder / "release"), _CLONE
        both = [_Installation(code, folder / str(at)) for at, code in enumerate(codes)]
        rows = str(_rows_of("pima", folder))
        _compare("The first `run quick`", both, _QUICK, turns=1)
        _compare("`run quick` again", both, _QUICK)
        _compare("`predict`", both, [*SKEWBENCH, "predict", "out/models/pima", rows])
        _compare("The smallest study", both, [*_SMALLEST, "--workspace", "small"])


def _compare(name: str, both: list[_Installation], command: list[str], turns: int = _TURNS) -> None:
    """They take turns, since the machine's speed drifts."""
    times = [[each.seconds(*command) for each in both] for _ in range(turns)]
    then, now = map(median, zip(*times, strict=True))
    show(name, f"{then:.1f} s", f"{now:.1f} s", f"{now / then:.2f}")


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
