"""Whether a saved model's probabilities, thresholds and checks hold on rows it has not seen.

It needs the larger public tables, under large/ in SKEWBENCH_DATA_DIR.
"""

import multiprocessing
import os
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.data import large_table
from benchmarks.timing import heading, show, timed
from skewbench.algorithms.metrics import log_loss
from skewbench.algorithms.operating_point import Goal, TradeOff
from skewbench.tasks.decide.new_file import check_file
from skewbench.tasks.ingest.labels import number_labels
from skewbench.tasks.model.storage import read_own_model
from skewbench.tasks.model.table_model import TableModel
from skewbench.tasks.study_file import validated
from skewbench.tasks.train.final_model import Experience
from skewbench.tasks.train.plan import make_plan
from skewbench.tasks.train.trials import Trainer
from skewbench.tasks.workspace import Workspace

# Where a model makes few errors, a handful of rows decide the least cost, so it takes more halves.
_HALVES_BY_TABLE = {
    "vehicle-claims": 6,
    "machine-failure": 30,
    "telco-churn": 6,
    "bank-marketing": 6,
    "annthyroid": 30,
    "wilt": 30,
}
_METHODS = ("balanced-forest", "rusboost", "hist-gb", "auto")
_MOST_TRAINING_ROWS = 10_000
_MISS = 20  # its cost, in false alarms
_HALVES_FOR_DECAY = 20


class _InProcess:
    width = 1

    def submit(self, work: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(work.run())
        return future

    def close(self) -> None:
        pass


@dataclass(frozen=True)
class _Trained:
    model: TableModel
    experience: Experience
    unseen: pd.DataFrame
    unseen_file: Path


def _tables() -> Iterator[tuple[str, pd.DataFrame, str]]:
    folder = Path(os.environ.get("SKEWBENCH_DATA_DIR", "")) / "large"
    if not folder.is_dir():
        print("\nSkipped: SKEWBENCH_DATA_DIR has no folder large/.")
        return
    for name in _HALVES_BY_TABLE:
        spec = large_table(name)
        path = Path(str(spec.path))
        is_text = path.suffix == ".gz"
        table = pd.read_csv(path, dtype=str, na_filter=False) if is_text else pd.read_parquet(path)
        yield name, table, str(spec.target)


@contextmanager
def _on_a_half(table: pd.DataFrame, target: str, method: str, seed: int) -> Iterator[_Trained]:
    """A study's model, as its defaults make it from a random half of the rows."""
    shuffled, size = (
        table.sample(frac=1, random_state=seed),
        min(len(table) // 2, _MOST_TRAINING_ROWS),
    )
    with tempfile.TemporaryDirectory() as scratch:
        seen, unseen, workspace = (
            Path(scratch, "seen.csv"),
            Path(scratch, "unseen.csv"),
            Workspace.open(scratch),
        )
        shuffled[:size].to_csv(seen, index=False)
        shuffled[size:].to_csv(unseen, index=False)
        study = validated({"datasets": [{"path": seen, "target": target}], "methods": [method]})
        (work,) = make_plan(study, workspace).work
        result = Trainer(workspace, _InProcess(), False, lambda: None).train(work)
        assert result.model is not None and not result.failures
        experience = Experience.of(
            dict(enumerate(result.trials)), work.dataset, work.splits, None, workspace
        )
        yield _Trained(
            read_own_model(workspace.payload(result.model.key)), experience, shuffled[size:], unseen
        )


def decisions() -> None:
    found = {}
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        for name, table, target in _tables():
            print(f"Training on {_HALVES_BY_TABLE[name]} halves of {name}.", file=sys.stderr)
            cases = [*product(_METHODS, range(_HALVES_BY_TABLE[name]))]
            rows = pool.starmap(partial(_measured_on_a_half, table, target), cases, chunksize=1)
            found[name] = pd.DataFrame(rows, pd.MultiIndex.from_tuples(cases))
    if found:
        _summarise(pd.concat(found, names=["table", "method", "half"]))


def _summarise(models: pd.DataFrame) -> None:
    """Every table counts alike in a mean, however many halves it has."""
    means = models.groupby(["table", "method"], sort=False).mean()
    heading("On the unseen half", "Table", "Method", *models.columns)
    rows = {
        **dict(means.iterrows()),
        **{("Mean", method): part.mean() for method, part in means.groupby("method")},
        ("Mean", "all"): means.mean(),
        ("Least of any model", "all"): models.min(),
        ("Most of any model", "all"): models.max(),
    }
    for names, row in rows.items():
        show(*names, *(f"{each:.4f}" for each in row))
    # The methods share their halves, and so their luck.
    errors = models["Cost / least"].groupby(["table", "half"]).mean().groupby("table").sem()
    print(f"\nThe mean cost's standard error is {np.linalg.norm(errors) / len(errors):.4f}.")
    for what, holds in {
        "sum to within 15% of the count": models["Sum / count"].between(0.85, 1.15),
        "have no worse a log loss": models["Log loss"] <= models["Log loss, uncalibrated"],
        "flag 4 to 6%": models["Flagged at 5%"].between(0.04, 0.06),
    }.items():
        print(f"Of the {len(models)} models, {holds.sum()} {what}.")


def _measured_on_a_half(
    table: pd.DataFrame, target: str, method: str, seed: int
) -> dict[str, float]:
    with _on_a_half(table, target, method, seed) as trained:
        return _measured(trained, target)


def _measured(trained: _Trained, target: str) -> dict[str, float]:
    model, held_out = trained.model, trained.experience.held_out
    assert model.card is not None
    positive, new = int(model.card.expectation.positive or 0), model.read(trained.unseen)
    truth = number_labels(trained.unseen[target], model.classes)[0]
    both = [
        each.predict(new.typed).probabilities
        for each in (model.classifier, replace(model.classifier, alignment=None, calibration=None))
    ]
    is_positive, costs = truth == positive, np.zeros((2, 2))
    costs[positive, 1 - positive], costs[1 - positive, positive] = _MISS, 1
    points = (
        held_out.finishing(goal)[1] for goal in (Goal(positive, review=0.05), Goal(positive, costs))
    )
    reviewed, cheapest = (point.decide(both[0]) for point in points if point)
    chances, is_flagged = both[0][:, positive], cheapest == positive
    # Labels drawn from the model's own probabilities leave only what hindsight gains by luck.
    drawn = np.random.default_rng(0).random((50, len(truth))) < chances
    few = model.read(trained.unseen.sample(10_000, replace=True, random_state=0))
    plain, explained = (timed(lambda n=n: model.answer(few, n_reasons=n), 0.2)[0] for n in (0, 3))
    return {
        "Sum / count": chances.sum() / is_positive.sum(),
        "Sum / count, uncalibrated": both[1][:, positive].sum() / is_positive.sum(),
        "Log loss": log_loss(truth, both[0]),
        "Log loss, uncalibrated": log_loss(truth, both[1]),
        "Flagged at 5%": (reviewed == positive).mean(),
        "Cost / least": _cost_over_least(chances, is_flagged, is_positive),
        "If exactly calibrated": float(
            np.mean([_cost_over_least(chances, is_flagged, each) for each in drawn])
        ),
        "Explaining / predicting": explained / plain,
    }


def _cost_over_least(chances: np.ndarray, is_flagged: np.ndarray, is_positive: np.ndarray) -> float:
    curve = TradeOff.of(chances, is_positive)
    least = (_MISS * (is_positive.sum() - curve.caught) + curve.flagged - curve.caught).min()
    return (_MISS * (is_positive & ~is_flagged).sum() + (is_flagged & ~is_positive).sum()) / least


def decay() -> None:
    heading("Models that `score` calls decayed", "Table", "Unchanged", "Chief column shuffled")
    for name, table, target in _tables():
        calls = []
        for seed in range(_HALVES_FOR_DECAY):
            with _on_a_half(table, target, ("logistic", "hist-gb")[seed % 2], seed) as trained:
                importances, unseen = trained.experience.importances, trained.unseen
                chief = max(importances, key=lambda column: importances[column])
                calls.append([check_file(trained.model, trained.unseen_file).decayed])
                shuffled = unseen.assign(
                    **{chief: unseen[chief].sample(frac=1, random_state=0).array}
                )
                shuffled.to_csv(trained.unseen_file, index=False)
                calls[-1].append(check_file(trained.model, trained.unseen_file).decayed)
        show(name, *(f"{count} of {_HALVES_FOR_DECAY}" for count in np.sum(calls, axis=0)))
