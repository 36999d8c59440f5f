"""Real data sets that need no download, as encoded training and test rows."""

import tempfile
from functools import cache
from typing import NamedTuple

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.folds import hold_out
from skewbench.tasks.ingest.store import ingest, load_table
from skewbench.tasks.model.encoding import Encoder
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
# The boosting loop was tuned on the first five only.
_TUNED_ON = ["glass", "yeast", "landsat", "car", "page-blocks"]
_UNSEEN = ["balance", "cleveland", "contraceptive", "dermatology", "flare"]
MULTICLASS = {name: (name, None) for name in _TUNED_ON + _UNSEEN}


class Rows(NamedTuple):
    X: Floats
    y: Ints
    X_test: Floats
    y_test: Ints


@cache
def rows(name: str, positive: str | None) -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace.open(folder)
        dataset = ingest(DatasetSpec(catalogue=name, positive=positive), workspace)
        table = load_table(dataset, workspace)
    table = table.sample(frac=1, random_state=0)
    y = table[dataset.target].cat.codes.to_numpy(np.int64)
    held = hold_out(y, 0.2, np.random.default_rng(0))
    encoder = Encoder.fit(table[~held], {n: dataset.columns[n] for n in dataset.features}, y[~held])
    return Rows(encoder.encode(table[~held]), y[~held], encoder.encode(table[held]), y[held])
