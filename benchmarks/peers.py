"""`auto` against AutoGluon and CatBoost, from a table's typed columns to probabilities.

They need an older Python, so they run in an environment of their own, and their scores are stored.
"""

import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean

from benchmarks.peer_tasks import TABLES, Task, tasks_of
from benchmarks.timing import heading, seconds, show, timed
from skewbench.algorithms.arrays import Floats
from skewbench.tasks.methods.method import Method
from skewbench.tasks.methods.own_code import OwnCode
from skewbench.tasks.methods.registry import METHODS
from skewbench.tasks.study import MethodSpec
from skewbench.tasks.train.pipeline import fit_pipeline

_PEERS = ("autogluon", "catboost")
_STORED = Path(__file__).with_name("peer_scores.csv")
_LEAST_ERROR = 0.001  # or a table that is all but solved would decide a geometric mean


def _peer_result(peer: str, task: Task) -> dict[str, Any]:
    """From the stored scores. What they lack is run and added, if there is a Python to run it."""
    stored = pd.read_csv(_STORED, dtype={"key": str}).to_dict("records")
    if found := [row for row in stored if (row["method"], row["key"]) == (peer, task.key)]:
        return found[0]
    result = {"table": task.name, "split": task.split, "key": task.key, "method": peer}
    if python := os.environ.get("AUTOGLUON_PYTHON"):
        result |= _run_peer(python, peer, task)
        pd.DataFrame([*stored, result]).to_csv(_STORED, index=False)
    return result


def _run_peer(python: str, peer: str, task: Task) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        train = task.features(task.train).assign(label=task.whole.labels[task.train])
        train.to_parquet(Path(folder, "train.parquet"), index=False)
        task.features(task.test).to_parquet(Path(folder, "test.parquet"), index=False)
        script = Path(__file__).with_name("peer_fit.py")
        subprocess.run([python, "-I", script, peer], cwd=folder, check=True)
        with np.load(Path(folder, "result.npz")) as result:
            about = {"version": str(result["version"]), "seconds": result["seconds"].round(2)}
            return about | task.scores(result["probabilities"].astype(float))


def _probabilities(name: str, task: Task) -> Floats:
    definition = METHODS[name]
    method = Method(MethodSpec(method=name, params=definition.params), definition, OwnCode())
    pipeline = fit_pipeline(method, {}, task.whole.take(task.train), seed=task.split)
    return pipeline.predict_proba(task.features(task.test))


def _own_result(name: str, task: Task) -> dict[str, Any]:
    time, probabilities = timed(partial(_probabilities, name, task), 0)
    return {"table": task.name, "method": name, "seconds": time} | task.scores(probabilities)


def _compare(part: str) -> None:
    results = pd.DataFrame(
        result
        for name in TABLES.index[TABLES["part"] == part]
        for task in tasks_of(name)
        for result in (*(_peer_result(peer, task) for peer in _PEERS), _own_result("auto", task))
    )
    measures = ["mauc", "average_precision", "log_loss", "seconds"]
    # A mean over only some of a table's splits could not stand beside the others.
    means = results.groupby(["table", "method"], sort=False)[measures].mean(skipna=False)
    means = means.unstack(sort=False)
    _show_by_table(part, means)
    _show_ratios(part, means)


def _show_by_table(part: str, means: pd.DataFrame) -> None:
    columns = "Table", "AUC", "Average precision", "Log loss", "Time"
    heading(f"auto / AutoGluon / CatBoost, {part}", *columns)
    for name, row in means.iterrows():
        cells = row.unstack()[["auto", *_PEERS]]
        scores = cells.loc[["mauc", "average_precision", "log_loss"]].map("{:.3f}".format)
        lines = [*scores.to_numpy(), map(seconds, cells.loc["seconds"])]
        show(name, *(" / ".join(line).replace("nan s", "-").replace("nan", "-") for line in lines))


def _show_ratios(part: str, means: pd.DataFrame) -> None:
    columns = "1 - AUC", "1 - average precision", "Log loss", "Time", "Worst average precision"
    heading(f"Geometric means of the ratio to AutoGluon, {part}", "Method", "Tables", *columns)
    precisions = means["average_precision"]
    errors = [(1 - each).clip(lower=_LEAST_ERROR) for each in (means["mauc"], precisions)]
    for method in ("auto", "catboost"):
        costs = (*errors, means["log_loss"], means["seconds"])
        ratios = (f"{gmean((each[method] / each['autogluon']).dropna()):.3f}" for each in costs)
        leads = (precisions[method] - precisions["autogluon"]).dropna()
        if len(leads):
            show(method, len(leads), *ratios, f"{leads.min():+.3f}, {leads.idxmin()}")


def peers() -> None:
    _compare("development")


def peers_set_aside() -> None:
    """Apart, so that work on `auto` need never see these scores."""
    _compare("set aside")
