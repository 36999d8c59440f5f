"""Ways of dividing rows: at random within classes, by group, or in order of time."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from skewbench.algorithms.arrays import Ints
from skewbench.algorithms.folds import deal_folds, hold_out

Pairs = list[tuple[Ints, Ints]]  # training rows and test rows


@dataclass(frozen=True)
class Divider:
    labels: Ints
    groups: Ints | None = None
    times: Ints | None = None  # ranks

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
            return [(rows[~held], rows[held])] if held.any() else []
        folds = self.folds(rows, max(2, round(1 / share)), rng)
        mixed = [pair for pair in folds if all(np.ptp(self.labels[side]) for side in pair)] or folds
        return [mixed[rng.integers(len(mixed))]] if mixed else []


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
    count = min(count, n_bundles, np.bincount(labels).max())
    dealt = np.zeros(len(labels), dtype=np.int64)
    if count > 1:
        splitter = StratifiedGroupKFold(count, shuffle=True, random_state=rng.integers(2**31))
        with warnings.catch_warnings(action="ignore"):  # about classes smaller than `count`
            for fold, (_, test) in enumerate(splitter.split(labels, labels, bundles)):
                dealt[test] = fold
    return dealt
