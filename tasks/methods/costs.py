"""Rough costs of one fit on one core, to hand out the longest work first and to scale timings."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

_INTERPRETER_MB = 300
_KERNEL_MB = 1500
_FIRST_ROWS, _EXACT_ROWS = 5_000, 10_000
_PAIR_ROWS = 250  # what a pair of classes costs before it has any


class Size(NamedTuple):
    rows: int
    width: int
    classes: int


class Cost(NamedTuple):
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class CostModel:
    fixed: float
    per_cell: float = 0.0  # of rows x width x log(rows)
    per_row_pair: float = 0.0
    per_class: bool = False
    per_first_row: float = 0.0  # of the first few thousand, for work that is rationed
    per_class_pair: float = 0.0  # and row, for one class against another
    # Once a table is sampled, the pairs of rows: so many in all, and so many for each row.
    sampled_pairs: tuple[int, int] | None = None

    def times(self, factor: float) -> Self:
        return replace(
            self,
            fixed=self.fixed * factor,
            per_cell=self.per_cell * factor,
            per_row_pair=self.per_row_pair * factor,
            per_first_row=self.per_first_row * factor,
            per_class_pair=self.per_class_pair * factor,
        )

    def __call__(self, size: Size) -> Cost:
        cells = size.rows * size.width
        seconds = self.fixed + self.per_cell * cells * math.log2(size.rows + 1)
        seconds += self.per_first_row * min(size.rows, _FIRST_ROWS)
        pairs, voting_rows = size.rows**2, size.rows
        if self.sampled_pairs and size.rows > _EXACT_ROWS:
            pairs = self.sampled_pairs[0] + self.sampled_pairs[1] * size.rows
            voting_rows = size.rows if self.sampled_pairs[1] else _EXACT_ROWS
        seconds += self.per_row_pair * pairs * math.sqrt(size.width * size.classes)
        seconds += self.per_class_pair * math.comb(size.classes, 2) * (voting_rows + _PAIR_ROWS)
        seconds *= size.classes if self.per_class and size.classes > 2 else 1
        kernel = min(8e-6 * size.rows**2, _KERNEL_MB) if self.per_row_pair else 0
        return Cost(seconds, _INTERPRETER_MB + 4e-5 * cells + kernel)


linear = CostModel(0.01, 2e-8)
boosted_trees = CostModel(0.02, 2e-7)
forest = CostModel(0.2, 2e-7)
histogram_boosting = CostModel(0.1, 4e-8, per_class=True)
whmboost = CostModel(0.03, 5e-8, 3e-9, per_class_pair=5e-7, sampled_pairs=(0, 4000))
auto = CostModel(1.0, 4e-7, per_first_row=1.2e-3)
svm_search = CostModel(0.25, per_row_pair=6e-8, per_class_pair=9e-6, sampled_pairs=(4000**2, 0))
ONE_SVM_OF_A_SEARCH = 0.02
