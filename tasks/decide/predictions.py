"""Every held-out prediction of a data set, in rows that can be joined to its file."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from skewbench.tasks.goals import goal_of
from skewbench.tasks.model.table_model import as_written, beside
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.run import Run
from skewbench.tasks.train.held_out import HeldOutRows, completed
from skewbench.tasks.values.groups import ROW_NUMBER
from skewbench.tasks.workspace import Workspace


def write_predictions(run: Run, dataset: Dataset, workspace: Workspace, path: Path) -> None:
    """Those that the scores came from. One method at a time, so that memory holds only its."""
    tables = _by_method(run, dataset, workspace)
    if (first := next(tables, None)) is None:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with pq.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _by_method(run: Run, dataset: Dataset, workspace: Workspace) -> Iterator[pa.Table]:
    rows = HeldOutRows.load(dataset, run.splits[dataset.name], workspace)
    names, labels = (
        pd.read_parquet(workspace.table(dataset.row_names)),
        as_written(list(dataset.classes)),
    )
    for (name, method), evaluation in run.scored.items():
        if name == dataset.name:
            held = rows.held_out(completed(dict(enumerate(evaluation.training.trials))), workspace)
            held = held.decided(goal_of(run.study, dataset))
            own = names.iloc[held.rows].reset_index(drop=True)
            where = pd.DataFrame({"method": method, "split": held.splits, "row": own[ROW_NUMBER]})
            what = pd.DataFrame(
                held.predictions.probabilities,
                columns=[f"probability_{c}" for c in dataset.classes],
            )
            what.insert(0, "prediction", labels[held.predictions.predicted])
            what.insert(0, "truth", labels[held.truth])
            table = beside(
                own[dataset.identifiers], pd.concat([where, what], axis=1), at=where.shape[1]
            )
            yield pa.Table.from_pandas(table, preserve_index=False)
