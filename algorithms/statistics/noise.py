"""How far a mean score may lie from the truth. Tables are [split or data set, method]."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtr, stdtrit

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.statistics.ranks import TIE

# Further splits reuse the same rows. They steady the figures, but add no certainty.
MOST_SPLITS = 10
_TAIL = 0.025
_SCALES = ((0, 1), (-1, 1), (0, 100))


@dataclass(frozen=True)
class Noise:
    """Student's t for the means of columns."""

    share: float  # the variance of a mean, over that of one observation
    freedom: float
    least_p: float = 0.0
    one_row: float = 0.0  # about how far one rare row can move a score

    @classmethod
    def over_datasets(cls, count: int) -> Self:
        return cls(1 / count, count - 1)

    @classmethod
    def over_splits(
        cls, table: Floats, overlap: float, units: Sequence[int] = (), are_holdouts: bool = False
    ) -> Self:
        """Nadeau and Bengio's correction, limited by what the rare rows can tell.

        `overlap` is test rows over training rows. `units` are the independent rows or groups of
        each class; without them, they are judged from the scores' spread.
        """
        count = min(len(table), MOST_SPLITS)
        # Folds test every row equally often, which leaves the 1 / count term free to cover the
        # noise of training. Hold-outs spend it on which rows they happened to test.
        of_folds, of_holdouts = 1 / count, 1 / len(table) + 1 / MOST_SPLITS
        # Scores that come alone may be of either kind.
        lean = float(are_holdouts) if units else 0.5
        share = overlap + of_folds + lean * (of_holdouts - of_folds)
        # A class of one unit is never tested.
        tested = [size for size in units if size > 1]
        sizes = np.sort(tested if len(tested) > 1 else [_rare_units(table, overlap), np.inf])
        if np.isinf(sizes[0]):
            return cls(share, count - 1)
        # Satterthwaite's, for a mean over classes whose variances go as 1 / size.
        freedom = (1 / sizes).sum() ** 2 / (1 / (sizes**2 * (sizes - 1))).sum()
        return cls(
            share=share,
            freedom=min(count - 1, float(freedom)),
            # By luck alone, all the rare units take the same side this often.
            least_p=float(np.exp2(1 - sizes[:-1].sum())),
            one_row=float(np.linalg.norm(1 / sizes)) / len(sizes),
        )

    def p(self, differences: Floats) -> Floats:
        """Two-sided, for a mean of 0."""
        means = np.abs(differences.mean(axis=0))
        t = np.where(means > TIE, means, 0) / self._error(differences)
        return np.maximum(2 * stdtr(self.freedom, -t), self.least_p)

    def margin(self, differences: Floats) -> Floats:
        """Half the width of the 95% interval."""
        return -stdtrit(self.freedom, _TAIL) * self._error(differences)

    def intervals(self, table: Floats, peers: Ints) -> tuple[Floats, Floats]:
        """95% intervals for scores that may have been picked as the highest of their `peers`.

        Picking only flatters, so the lower end alone takes Bonferroni's correction. Scores that
        never vary are still unsure by a row.
        """
        means, error = table.mean(axis=0), np.hypot(self._error(table), self.one_row)
        below, above = stdtrit(self.freedom, _TAIL / peers), stdtrit(self.freedom, 1 - _TAIL)
        return means + below * error, means + above * error

    def _error(self, columns: Floats) -> Floats:
        return np.maximum(columns.std(axis=0, ddof=1) * np.sqrt(self.share), TIE)


def _rare_units(table: Floats, overlap: float) -> float:
    """The number of rare rows at which a balanced accuracy would vary as these scores do.

    With n of them and a mean of m, its variance is about m (1 - m) / 4n.
    """
    for low, high in _SCALES:
        if low <= table.min() and table.max() <= high:
            means, variance = table.mean(axis=0), overlap * table.var(axis=0, ddof=1).mean()
            if variance > TIE:
                return max(float(((means - low) * (high - means)).mean() / (4 * variance)), 2)
    return np.inf
