"""Standing in for a large table with a weighted sample that spares the rare classes."""

import numpy as np

from skewbench.algorithms import validation
from skewbench.algorithms.arrays import Floats, Ints

EXACT_ROWS = 10_000
SOLVERS = ("auto", "exact", "sampled")


def resolve_solver(solver: str, n_rows: int) -> str:
    validation.check_choice(solver, "solver", SOLVERS)
    if solver != "auto":
        return solver
    return "exact" if n_rows <= EXACT_ROWS else "sampled"


def common_limit(sizes: Ints, total: int) -> int:
    """The largest size to which the largest classes can be cut, so that all fit in `total`."""
    ascending = np.sort(sizes)
    smaller = np.cumsum(ascending) - ascending
    return int(((total - smaller) // np.arange(len(sizes), 0, -1)).max())


def thin(
    labels: Ints, weights: Floats, total: int, least_each: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """About `total` of the rows that have weight, ascending, and the weights that they then carry.

    A class loses rows only if it is left as large as any other, and with `least_each` or more.
    Within it, rows are drawn by priority (Duffield, Lund and Thorup, 2007): the heaviest are sure
    to stay, and a lighter one that stays stands for those that go. Each class keeps its weight.
    """
    used = np.flatnonzero(weights)
    own_labels, thinned = labels[used], weights.copy()
    sizes = np.bincount(own_labels)
    limit = max(common_limit(sizes, total), least_each)
    for label in np.flatnonzero(sizes > limit):
        rows = used[own_labels == label]
        own = weights[rows]
        priorities = own / (1 - rng.random(len(rows)))
        order = np.argpartition(priorities, -limit - 1)
        drawn = order[-limit:]
        carried = np.maximum(own[drawn], priorities[order[-limit - 1]])
        thinned[rows] = 0.0
        thinned[rows[drawn]] = carried * (own.sum() / carried.sum())
    kept = np.flatnonzero(thinned)
    return kept, thinned[kept]
