"""Tables and shortcuts that several test files use."""

import subprocess
import sys
import time
from concurrent.futures import Future

import numpy as np
import pandas as pd
import pytest

from skewbench.tasks.ingest.store import ingest
from skewbench.tasks.methods.registry import METHODS
from skewbench.tasks.score.evaluation import evaluate
from skewbench.tasks.split.splits import draw_splits
from skewbench.tasks.study import DatasetSpec, Splitting, Study
from skewbench.tasks.train.assignment import assignments
from skewbench.tasks.train.trials import Trainer

SKEWBENCH = [sys.executable, "-P", "-m", "skewbench"]
needs_catboost = pytest.mark.skipif(sys.version_info >= (3, 15), reason="CatBoost has no build")
# For a test of every built-in method.
EVERY_METHOD = {
    name: pytest.param(name, marks=[needs_catboost] * (name == "catboost")) for name in METHODS
}


def blobs(sizes, spread=1.0, n_features=2, seed=0):
    rng = np.random.default_rng(seed)
    y = np.repeat(np.arange(len(sizes)), sizes)
    centres = 3 * rng.normal(size=(len(sizes), n_features))
    return centres[y] + spread * rng.normal(size=(len(y), n_features)), y


def claims(n_rows=160, seed=0):
    """A mixed table with an imbalanced label that depends on it."""
    rng = np.random.default_rng(seed)
    amount = rng.lognormal(7, 1, n_rows).round(2)
    region = rng.choice(["north", "south", "Zürich"], n_rows)
    risk = np.log(amount) + (region == "south") + rng.normal(0, 0.5, n_rows)
    return pd.DataFrame(
        {
            "amount": amount,
            "age": np.where(rng.random(n_rows) < 0.1, np.nan, rng.integers(18, 80, n_rows)),
            "region": region,
            "urgent": rng.random(n_rows) < 0.3,
            "filed": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(rng.integers(0, 300, n_rows), "D"),
            "outcome": np.where(risk > np.quantile(risk, 0.8), "fraud", "None"),
        }
    )


def ingested(frame, workspace, **options):
    path = workspace.root.parent / "table.csv"
    frame.to_csv(path, index=False)
    return ingest(DatasetSpec(path=path, **options), workspace)


class InProcess:
    """Runs each job at once, which spares these tests a worker's start-up."""

    width = 1

    def submit(self, work):
        future = Future()
        future.set_result(work.run())
        return future


def evaluated(dataset, method, workspace, repeats=2, executor=None, **settings):
    study = Study(datasets=["glass"], methods=[method], **{"metric": "mauc"} | settings)
    splits = draw_splits(dataset, study.splitting or Splitting(repeats=repeats), 0, workspace)
    (work,) = assignments(study, [dataset], {dataset.name: splits}, workspace)
    training = Trainer(workspace, executor or InProcess(), False, lambda: None).train(work)
    return evaluate(dataset, splits, [training], workspace, study)[0]


def skewbench(*arguments, cwd, **options):
    command = [*SKEWBENCH, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=600, **options)


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.1)
    return result
