"""What the command costs beyond its fits, on the clock. These need an idle machine."""

import json
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from joblib import cpu_count

from benchmarks.command import QUICK, RUN, SKEWBENCH, run
from benchmarks.timing import heading, seconds, show, timed
from skewbench.tasks.ingest.store import ingest
from skewbench.tasks.study import DatasetSpec
from skewbench.tasks.workspace import Workspace

_LONG = ["multiclass", "--datasets", "glass"]


def _fitting_seconds(folder: str) -> float:
    return json.loads(Path(folder, "out", "summary.json").read_text())["seconds"]["fitting"]


def overhead() -> None:
    columns = "Run of quick", "On the clock", "Added", "Fitting per worker"
    heading("The command's own cost, with 2 workers", *columns)
    with tempfile.TemporaryDirectory() as plain, tempfile.TemporaryDirectory() as folder:
        run(plain, *RUN, "--datasets", "glass", "--methods", "logistic")  # fills the user's caches
        clocks = []
        for name, place, command in [
            ("without Prefect and MLflow", plain, [str(Path(__file__).with_name("bare.py"))]),
            ("in a new workspace", folder, QUICK),
            ("again, with --fresh", folder, [*QUICK, "--fresh"]),
            ("again, with nothing changed", folder, QUICK),
        ]:
            clocks.append(run(place, *command)[0])
            fitting = _fitting_seconds(place) / 2
            added = f"{clocks[-1] - clocks[0]:.1f} s" if fitting and place == folder else ""
            show(name, f"{clocks[-1]:.1f} s", added, f"{fitting:.1f} s")
    print(f"\n--help takes {seconds(min(run('.', *SKEWBENCH, '--help')[0] for _ in range(5)))}.")


def workers() -> None:
    heading("A long study", "Workers", "On the clock", "Fitting in all")
    clocks = []
    with tempfile.TemporaryDirectory() as folder:
        run(folder, *RUN, "--datasets", "glass", "--methods", "logistic")  # sets the databases up
        for jobs in ("1", "2"):
            clocks.append(run(folder, *RUN, *_LONG, "--fresh", "--jobs", jobs)[0])
            show(jobs, f"{clocks[-1]:.0f} s", f"{_fitting_seconds(folder):.0f} s")
    print(f"\nTwo workers are {clocks[0] / clocks[1]:.2f}x one.")


def mixed_table(n_rows: int) -> pd.DataFrame:
    """Twelve measurements, categories with 4, 12 and 3,000 values, a flag, a date; 3 classes."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 12))
    table = pd.DataFrame(X.round(4)).add_prefix("x").mask(rng.random(X.shape) < 0.01)
    for name, count in {"region": 4, "product": 12, "town": 3000}.items():
        table[name] = pd.Series(rng.integers(count, size=n_rows)).map(f"{name} {{}}".format)
    table["urgent"] = rng.random(n_rows) < 0.3
    table["filed"] = pd.Timestamp("2022-01-01") + pd.to_timedelta(
        rng.integers(900, size=n_rows), "D"
    )
    risk = X[:, 0] * X[:, 1] + X[:, 2] + table["urgent"] + rng.normal(size=n_rows)
    return table.assign(outcome=pd.qcut(risk, [0, 0.85, 0.97, 1], ["paid", "queried", "fraud"]))


def _ingestion(file: Path) -> tuple[float, float]:
    pa.set_cpu_count(cpu_count())  # as users have it; Arrow obeys the one thread set for estimators

    def ours() -> None:
        workspace = Workspace.open(tempfile.mkdtemp(dir=file.parent))
        ingest(DatasetSpec(path=file, target="outcome"), workspace)

    def theirs() -> None:
        pd.read_csv(file).to_parquet(file.with_suffix(".parquet"))

    return timed(ours, 8, time.perf_counter)[0], timed(theirs, 8, time.perf_counter)[0]


def own_table() -> None:
    heading(
        "A user's table, default settings",
        "Rows",
        "File to report",
        "Peak memory",
        "Ingestion",
        "pandas read and write",
    )
    for n_rows in (5_000, 500_000):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            mixed_table(n_rows).to_csv(file := folder / "table.csv", index=False)
            ours, theirs = _ingestion(file)
            clock, megabytes = run(folder, *RUN, "table.csv", "--target", "outcome")
        show(
            f"{n_rows:,}", f"{clock:.0f} s", f"{megabytes:,.0f} MB", seconds(ours), seconds(theirs)
        )
