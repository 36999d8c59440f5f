"""Drawing a data set's splits and keeping them in the workspace."""

import io
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from skewbench.algorithms.arrays import Ints
from skewbench.tasks.records.base import digest
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.training import Splits
from skewbench.tasks.split.division import Divider, Pairs, group_column
from skewbench.tasks.study import Splitting
from skewbench.tasks.workspace import Workspace, write_atomically

_TRAIN, _TEST = 1, 2


@dataclass(frozen=True)
class Split:
    roles: np.ndarray  # [the split itself and then each inner fold, row]

    @classmethod
    def of(cls, n_rows: int, pairs: Pairs) -> Self:
        roles = np.zeros((len(pairs), n_rows), np.int8)
        for role, (train, test) in zip(roles, pairs, strict=True):
            role[train], role[test] = _TRAIN, _TEST
        return cls(roles)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(np.load(io.BytesIO(data))["roles"])

    @property
    def train(self) -> Ints:
        return np.flatnonzero(self.roles[0] == _TRAIN)

    @property
    def test(self) -> Ints:
        return np.flatnonzero(self.roles[0] == _TEST)

    @property
    def inner(self) -> Pairs:
        """The inner folds, as places among the training rows."""
        folds = self.roles[1:, self.train]
        return [(np.flatnonzero(fold == _TRAIN), np.flatnonzero(fold == _TEST)) for fold in folds]

    def save(self, workspace: Workspace) -> str:
        name, buffer = digest(self.roles.shape, self.roles.tobytes()), io.BytesIO()
        np.savez_compressed(buffer, roles=self.roles)
        write_atomically(workspace.split(name), buffer.getvalue())
        return name


def load_labels(dataset: Dataset, workspace: Workspace) -> Ints:
    table = pd.read_parquet(workspace.table(dataset.digest), columns=[dataset.target])
    return table[dataset.target].cat.codes.to_numpy(np.int64)


def draw_splits(dataset: Dataset, plan: Splitting, seed: int, workspace: Workspace) -> Splits:
    """Each repeat depends on the seed and its number alone, so more repeats keep the first ones."""
    columns = [*filter(None, (dataset.target, group_column(dataset), dataset.time))]
    divider = Divider.of(dataset, pd.read_parquet(workspace.table(dataset.digest), columns=columns))
    labels, rows = divider.labels, np.arange(dataset.rows)
    outer: Pairs = []
    for repeat in range(1 if dataset.time else plan.repeats):
        rng = np.random.default_rng([seed, 0, repeat])
        if dataset.time:
            outer += divider.folds(rows, plan.count, rng)[::-1]
        elif plan.kind == "kfold":
            outer += divider.folds(rows, plan.folds, rng)
        else:
            outer += divider.holdout(rows, plan.test_share, rng)
    if plan.limit:
        outer = [(train, test) for train, test in outer if np.ptp(labels[test])][: plan.limit]
    if not any(np.ptp(labels[test]) for _, test in outer):
        cause = f"each class needs two {'different ' * dataset.has_copies}rows or more"
        if column := dataset.group or dataset.time:
            cause = f"the classes must be spread over several values of {column!r}"
        obstacle = f"No split has two classes to test on; {cause}."
        return Splits(digests=[], whole="", overlap=0, obstacle=obstacle)

    def keep(train: Ints, test: Ints, stream: list[int]) -> str:
        inner = divider.folds(train, plan.inner_folds, np.random.default_rng([seed, *stream]))
        return Split.of(dataset.rows, [(train, test), *inner]).save(workspace)

    return Splits(
        digests=[keep(train, test, [1, number]) for number, (train, test) in enumerate(outer)],
        whole=keep(rows, rows[:0], [2]),
        overlap=float(np.mean([len(test) / len(train) for train, test in outer])),
        units=divider.units.tolist(),
    )
