"""Drawing a data set's splits and keeping them in the workspace."""

import io
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from skewbench.algorithms.arrays import Ints
from skewbench.tasks.records.base import digest
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.training import Splits
from skewbench.tasks.split.division import Divider, Pairs, group_column
from skewbench.tasks.split.noise import flipped
from skewbench.tasks.study import Splitting
from skewbench.tasks.values.given_splits import given_rows, split_column
from skewbench.tasks.workspace import Workspace, write_atomically

_TRAIN, _TEST = 1, 2


@dataclass(frozen=True)
class Split:
    roles: np.ndarray  # [the split itself and then each inner fold, row]
    order: Ints | None = None  # the training rows, if a file gives them in an order of its own
    labels: Ints | None = None  # of all rows, if some training labels are flipped

    @classmethod
    def of(cls, n_rows: int, pairs: Pairs, labels: Ints | None = None) -> Self:
        roles = np.zeros((len(pairs), n_rows), np.int8)
        for role, (train, test) in zip(roles, pairs, strict=True):
            role[train], role[test] = _TRAIN, _TEST
        train = pairs[0][0]
        return cls(roles, train if (np.diff(train) < 0).any() else None, labels)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(**np.load(io.BytesIO(data)))

    @property
    def train(self) -> Ints:
        return np.flatnonzero(self.roles[0] == _TRAIN) if self.order is None else self.order

    @property
    def test(self) -> Ints:
        return np.flatnonzero(self.roles[0] == _TEST)

    @property
    def inner(self) -> Pairs:
        """The inner folds, as places among the training rows."""
        folds = self.roles[1:, self.train]
        return [(np.flatnonzero(fold == _TRAIN), np.flatnonzero(fold == _TEST)) for fold in folds]

    def as_trained_on(self, divider: Divider) -> Divider:
        """The table's divider, with any flipped labels."""
        return divider if self.labels is None else replace(divider, labels=self.labels)

    def to_bytes(self) -> bytes:
        np.savez_compressed(buffer := io.BytesIO(), **self._arrays())
        return buffer.getvalue()

    def save(self, workspace: Workspace) -> str:
        name = digest(self.roles.shape, *(each.tobytes() for each in self._arrays().values()))
        write_atomically(workspace.split(name), self.to_bytes())
        return name

    def _arrays(self) -> dict[str, Any]:
        return {key: each for key, each in vars(self).items() if each is not None}


def load_labels(dataset: Dataset, workspace: Workspace) -> Ints:
    table = pd.read_parquet(workspace.table(dataset.digest), columns=[dataset.target])
    return table[dataset.target].cat.codes.to_numpy(np.int64)


def draw_splits(dataset: Dataset, plan: Splitting, seed: int, workspace: Workspace) -> Splits:
    """Each repeat depends on the seed and its number alone, so more repeats keep the first ones."""
    given = [split_column(number) for number in range(dataset.given_splits)]
    columns = [*filter(None, (dataset.target, group_column(dataset), dataset.time)), *given]
    table = pd.read_parquet(workspace.table(dataset.digest), columns=columns)
    divider = Divider.of(dataset, table)
    labels, rows = divider.labels, np.arange(dataset.rows)
    outer = [given_rows(table[name].to_numpy()) for name in given] or _drawn(divider, plan, seed)
    if plan.limit:
        outer = [(train, test) for train, test in outer if np.ptp(labels[test])][: plan.limit]
    if not any(np.ptp(labels[test]) for _, test in outer):
        cause = f"each class needs two {'different ' * dataset.has_copies}rows or more"
        if column := dataset.group or dataset.time:
            cause = f"the classes must be spread over several values of {column!r}"
        if given:
            cause = "the test rows that were given are all of one class"
        obstacle = f"No split has two classes to test on; {cause}."
        return Splits(digests=[], whole="", overlap=0, obstacle=obstacle)

    def keep(train: Ints, test: Ints, stream: list[int]) -> str:
        seen, noisy = divider, None
        if dataset.label_noise:
            rng = np.random.default_rng([seed, 3, *stream])
            noisy = flipped(labels, train, dataset.label_noise, rng)
            seen = replace(divider, labels=noisy)  # so that not even the inner folds know better
        inner = seen.folds(train, plan.inner_folds, np.random.default_rng([seed, *stream]))
        return Split.of(dataset.rows, [(train, test), *inner], noisy).save(workspace)

    return Splits(
        digests=[keep(train, test, [1, number]) for number, (train, test) in enumerate(outer)],
        whole=keep(rows, rows[:0], [2]),
        overlap=float(np.mean([len(test) / len(train) for train, test in outer])),
        units=divider.units.tolist(),
    )


def _drawn(divider: Divider, plan: Splitting, seed: int) -> Pairs:
    rows, outer = np.arange(len(divider.labels)), []
    for repeat in range(plan.repeats):
        rng = np.random.default_rng([seed, 0, repeat])
        if divider.times is not None:
            return divider.folds(rows, plan.count, rng)[::-1]
        if plan.kind == "kfold":
            outer += divider.folds(rows, plan.folds, rng)
        else:
            outer += divider.holdout(rows, plan.test_share, rng)
    return outer
