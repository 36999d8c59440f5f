"""Random splits test a model on rows from the days that it was trained on. This does not."""

import numpy as np
import pandas as pd

from skewbench.algorithms.arrays import Ints
from skewbench.tasks.decide.checks import with_scores
from skewbench.tasks.records.advice import Check
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.training import Status
from skewbench.tasks.split.division import Divider
from skewbench.tasks.split.splits import Split, load_labels
from skewbench.tasks.train.assignment import Assignment
from skewbench.tasks.train.final_model import Experience
from skewbench.tasks.train.held_out import HeldOutRows
from skewbench.tasks.train.trials import Trainer
from skewbench.tasks.values.groups import ORDER
from skewbench.tasks.workspace import Workspace

_LATEST_SHARE = 0.25
_LEAST_RARE_ROWS = 10  # outside the majority, on either side


def check_latest(
    work: Assignment, experience: Experience, inner_folds: int, trainer: Trainer
) -> tuple[Check, str] | None:
    """One more trial, on the latest rows, and its key; None if the table gives no such split."""
    dataset, workspace = work.dataset, trainer.workspace
    if (split := _latest_split(dataset, inner_folds, workspace)) is None:
        return None
    trial = trainer.trial(work.on_one_split(split.save(workspace)))
    check = Check(rows=len(split.test), classes=list(dataset.classes), positive=dataset.positive)
    if trial.status is not Status.COMPLETED:
        return check.model_copy(
            update={"remarks": [f"It could not be trained: {trial.cause}"]}
        ), trial.key
    rows = HeldOutRows(load_labels(dataset, workspace), [split.test])
    part = experience.held_out.finished_by_others(
        rows.held_out({0: trial.key}, workspace, experience.held_out.scale), work.goal
    )
    return with_scores(
        check, part.truth, part.predictions, experience.expectation(dataset)
    ), trial.key


def _latest_split(dataset: Dataset, inner_folds: int, workspace: Workspace) -> Split | None:
    if dataset.order is None or dataset.time or dataset.given_splits or not dataset.is_users_own:
        return None
    order = pd.read_parquet(workspace.table(dataset.row_names), columns=[ORDER])[ORDER].to_numpy()
    divider = Divider.of(dataset, pd.read_parquet(workspace.table(dataset.digest)))
    start = np.nanquantile(order, 1 - _LATEST_SHARE, method="lower")
    train, test = np.flatnonzero(order <= start), np.flatnonzero(order > start)
    if divider.groups is not None:
        test = test[~np.isin(divider.groups[test], divider.groups[train])]
    if min(_outside_majority(divider.labels[side]) for side in (train, test)) < _LEAST_RARE_ROWS:
        return None
    inner = divider.folds(train, inner_folds, np.random.default_rng(0))
    return Split.of(dataset.rows, [(train, test), *inner])


def _outside_majority(labels: Ints) -> int:
    return len(labels) - int(np.bincount(labels, minlength=1).max())
