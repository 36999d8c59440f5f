"""The splits on which `auto` meets its peers, and how all of them are scored."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, count, islice
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.data import large_table, typed_table
from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.scoring import METRICS, LabelledPredictions, Predictions
from skewbench.tasks.records.base import digest
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.split.division import Divider
from skewbench.tasks.study import DatasetSpec
from skewbench.tasks.train.pipeline import TrainingData

TABLES = pd.read_csv(Path(__file__).with_name("peer_tables.csv"), index_col="table")
_FOLDS = 3


@dataclass
class Task:
    name: str
    split: int
    dataset: Dataset
    whole: TrainingData
    train: Ints
    test: Ints

    @property
    def key(self) -> str:
        """It changes with the split or the columns, so a stored score is never misapplied."""
        return digest(self.name, self.test.tolist(), self.whole.kinds)[:8]

    def features(self, rows: Ints) -> pd.DataFrame:
        return self.whole.frame.iloc[rows][list(self.whole.kinds)]

    def scores(self, probabilities: Floats) -> dict[str, float]:
        predictions = Predictions(probabilities.argmax(axis=1), probabilities)
        labelled = LabelledPredictions(
            self.whole.labels[self.test], predictions, self.dataset.positive_number
        )
        names = "mauc", "average_precision", "log_loss"
        return {name: round(METRICS[name].score(labelled), 5) for name in names}


def tasks_of(name: str) -> Iterator[Task]:
    """Folds of three, drawn as often as needed. No method gets identifiers or leaks."""
    source, n_splits = TABLES.loc[name, ["source", "splits"]]
    dataset, table = typed_table(
        large_table(name) if source == "large" else DatasetSpec(catalogue=name)
    )
    kinds = {column: dataset.columns[column].value for column in dataset.features}
    classes, divider = list(dataset.classes), Divider.of(dataset, table)
    whole = TrainingData(table, kinds, divider, classes, np.arange(len(classes)))
    repeats = (
        divider.folds(np.arange(len(table)), _FOLDS, np.random.default_rng(seed))
        for seed in count()
    )
    for split, (train, test) in enumerate(islice(chain.from_iterable(repeats), n_splits)):
        yield Task(name, split, dataset, whole, train, test)
