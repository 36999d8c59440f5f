"""Data sets that are cuts of one table, as KEEL's glass1 and glass2 are.

They share its rows, and so its luck. Over them, a test needs one observation for each table.
"""

from collections import Counter
from dataclasses import dataclass
from pathlib import PurePath

import pandas as pd

from skewbench.algorithms.arrays import Floats
from skewbench.tasks.compare.verdict import joined


@dataclass(frozen=True)
class Cuts:
    tables: list[str]  # of each data set in turn

    @property
    def n_tables(self) -> int:
        return len(set(self.tables))

    def means(self, by_dataset: Floats) -> Floats:
        """A row for each table."""
        return pd.DataFrame(by_dataset).groupby(pd.Index(self.tables)).mean().to_numpy()

    def pseudo_values(self, by_dataset: Floats) -> Floats:
        """A row for each table, with the data sets' mean and its cluster-robust error."""
        mean = by_dataset.mean(axis=0)
        sums = pd.DataFrame(by_dataset - mean).groupby(pd.Index(self.tables)).sum().to_numpy()
        return mean + sums * self.n_tables / len(self.tables)

    @property
    def notes(self) -> list[str]:
        counts = Counter(self.tables).most_common()
        shared = [f"{count} of {PurePath(table).name}" for table, count in counts if count > 1]
        if not shared:
            return []
        return [
            f"Some data sets are cuts of one table: {joined(shared)}. They share rows, so the "
            "verdict's test counts each table once, by the mean of its cuts."
        ]
