"""Ways of dividing rows: at random within classes, by group, or in order of time."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold

from skewbench.algorithms.arrays import Ints
from skewbench.algorithms.folds import deal_folds, hold_out
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.values.groups import TIED_ROWS, group_numbers

Pairs = list[tuple[Ints, Ints]]  # training rows and test rows


@dataclass(frozen=True)
class Divider:
    labels: Ints
    groups: Ints | None = None
    times: Ints | None = None  # ranks

    @classmethod
    def of(cls, dataset: Dataset, table: pd.DataFrame) -> Self:
        group, time = group_column(dataset), dataset.time
        return cls(
            table[dataset.target].cat.codes.to_numpy(np.int64),
            group_numbers(table[group]) if group else None,
            pd.factorize(table[time], sort=True)[0] if time else None,
        )

    def take(self, rows: Ints, labels: Ints) -> Self:
        groups, times = (None if each is None else each[rows] for each in (self.groups, self.times))
        return type(self)(labels, groups, times)

    @property
    def units(self) -> Ints:
        """For each class, how many independent rows or groups hold it."""
        if self.groups is None:
            return np.bincount(self.labels)
        n_classes = self.labels.max() + 1
        return np.bincount(np.unique(self.groups * n_classes + self.labels) % n_classes)

    def folds(self, rows: Ints, count: int, rng: np.random.Generator) -> Pairs:
        if self.times is not None:
            return _forward(rows, self.times[rows], count)
        if self.groups is not None:
            dealt = _group_folds(self.labels[rows], self.groups[rows], count, rng)
        else:
            dealt = deal_folds(self.labels[rows], count, rng)
        pairs = [(rows[dealt != fold], rows[dealt == fold]) for fold in range(count)]
        return [(train, test) for train, test in pairs if len(train) and len(test)]

    def holdout(self, rows: Ints, share: float, rng: np.random.Generator) -> Pairs:
        if self.groups is None:
            held = hold_out(self.labels[rows], share, rng)
        else:
            held = _hold_out_groups(self.labels[rows], self.groups[rows], share, rng)
        return [(rows[~held], rows[held])] if held.any() else []


def group_column(dataset: Dataset) -> str | None:
    """The stored column whose equal values stay on one side of every split."""
    return TIED_ROWS if dataset.has_copies else dataset.group


def _hold_out_groups(
    labels: Ints, groups: Ints, share: float, rng: np.random.Generator
) -> np.ndarray:
    """A mask of whole groups. Those of each rarest class give `share` of their rows, or near it."""
    groups = np.unique(groups, return_inverse=True)[1]
    sizes, rarity = np.bincount(groups), np.bincount(labels).argsort(kind="stable").argsort()
    strata, is_held = np.full(len(sizes), len(rarity)), np.zeros(len(sizes), dtype=bool)
    np.minimum.at(strata, groups, rarity[labels])
    for stratum in np.unique(strata):
        shuffled = rng.permutation(np.flatnonzero(strata == stratum))
        if len(shuffled) > 1:  # a lone group is needed for training
            so_far = np.cumsum(sizes[shuffled])
            is_held[shuffled[: 1 + np.abs(so_far[:-1] - share * so_far[-1]).argmin()]] = True
    return is_held[groups]


def _forward(rows: Ints, times: Ints, count: int) -> Pairs:
    """The later half in `count` periods, the last first, each tested after all that precedes it."""
    edges: np.ndarray = np.quantile(times, np.linspace(0.5, 1, count + 1), method="lower")
    edges = np.unique([*edges, times.max()])
    if len(edges) == 1:  # most rows share the last time
        edges = np.unique(times)[-2:]
    return [
        (rows[times <= start], rows[(times > start) & (times <= end)])
        for start, end in zip(edges[-2::-1], edges[:0:-1], strict=True)
    ]


def _group_folds(labels: Ints, groups: Ints, count: int, rng: np.random.Generator) -> Ints:
    # scikit-learn deals groups one by one, and only shuffles those that tie. Bundling them at
    # random first makes repeats differ, and keeps many thousands of groups quick.
    names, groups = np.unique(groups, return_inverse=True)
    n_bundles = min(len(names), max(4 * count, min(len(names) // 3, 200)))
    bundles = (rng.permutation(len(names)) % n_bundles)[groups]
    count = min(count, n_bundles, int(np.bincount(labels).max()))
    dealt = np.zeros(len(labels), dtype=np.int64)
    if count > 1:
        splitter = StratifiedGroupKFold(count, shuffle=True, random_state=rng.integers(2**31))
        with warnings.catch_warnings(action="ignore"):  # about classes smaller than `count`
            for fold, (_, test) in enumerate(splitter.split(labels, labels, bundles)):
                dealt[test] = fold
    return dealt
