"""Real data sets as encoded training and test rows."""

import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.folds import hold_out
from skewbench.tasks.folders import data_folder
from skewbench.tasks.ingest.store import ingest, load_table
from skewbench.tasks.model.encoder import TableEncoder
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.study import DatasetSpec
from skewbench.tasks.workspace import Workspace

# Name to catalogue entry and positive class. The solver was tuned on the first three only.
BINARY = {
    "pima": ("pima", None),
    "yeast": ("yeast", "ME2"),
    "landsat": ("landsat", "4"),
    "ionosphere": ("ionosphere", None),
    "german": ("german", None),
    "kc1": ("kc1", None),
}
_TUNED_ON = ["glass", "yeast", "landsat", "car", "page-blocks", "balance", "cleveland"]
_TUNED_ON += ["contraceptive", "dermatology", "flare"]
_UNSEEN = ["hypothyroid", "abalone9-18", "winequality-red-4", "cm1", "wdbc"]
_UNSEEN_FILES = ["vehicle1", "led7digit", "segment", "vowel", "movement_libras"]
_ONE_HOT_OR_MANY_CLASSES = ["splice", "german", "zoo", "automobile"]
BOOSTING = _TUNED_ON + _ONE_HOT_OR_MANY_CLASSES + _UNSEEN + _UNSEEN_FILES
_LARGE: dict[str, dict[str, Any]] = {
    "adult": {"target": "income"},
    "aloi": {"target": "y"},
    "annthyroid": {"target": "y"},
    "bank-marketing": {"target": "Class"},
    "card-default": {},
    "cover": {"target": "y"},
    "machine-failure": {"target": "Machine failure"},
    "readmission": {"target": "readmitted"},
    "telco-churn": {"target": "Churn"},
    "vehicle-claims": {"target": "FraudFound_P"},
    "wilt": {"target": "y"},
}


class Rows(NamedTuple):
    X: Floats
    y: Ints
    X_test: Floats
    y_test: Ints


@cache
def rows(name: str, positive: str | None = None) -> Rows:
    source = {"bundled": f"{name}/{name}.dat"} if name in _UNSEEN_FILES else {"catalogue": name}
    return _encoded(DatasetSpec(**source, positive=positive))


def one_hot_rows(n_rows: int = 1500, n_columns: int = 20, n_classes: int = 20) -> Rows:
    """Synthetic categories of 8 values, whose shares depend on the class."""
    rng, sizes = np.random.default_rng(0), 1 / np.linspace(1, 6, n_classes)
    y = rng.choice(n_classes, n_rows, p=sizes / sizes.sum())
    shares = rng.dirichlet(np.ones(8), (n_classes, n_columns))
    X = rng.multinomial(1, shares[y]).reshape(n_rows, -1).astype(float)
    held = hold_out(y, 0.2, rng)
    return Rows(X[~held], y[~held], X[held], y[held])


def file_rows(name: str) -> Rows:
    return _encoded(large_table(name))


def large_table(name: str) -> DatasetSpec:
    """A large public table, from `large/` in the data folder."""
    path = next((data_folder(None) or Path()).glob(f"large/{name}.*"), None)
    if path is None:
        sys.exit(f"Put the table {name} in $SKEWBENCH_DATA_DIR/large; see docs/performance.md.")
    return DatasetSpec(path=path, **_LARGE[name])


def typed_table(spec: DatasetSpec) -> tuple[Dataset, pd.DataFrame]:
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace.open(folder)
        dataset = ingest(spec, workspace)
        return dataset, load_table(dataset, workspace)


def _encoded(spec: DatasetSpec) -> Rows:
    dataset, table = typed_table(spec)
    table = table.sample(frac=1, random_state=0)
    y = table[dataset.target].cat.codes.to_numpy(np.int64)
    held = hold_out(y, 0.2, np.random.default_rng(0))
    encoder = TableEncoder({name: dataset.columns[name] for name in dataset.features})
    X = encoder.fit(table[~held], y[~held]).transform(table)
    return Rows(X[~held], y[~held], X[held], y[held])
