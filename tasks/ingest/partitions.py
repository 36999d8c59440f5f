"""One table from the files that give its splits: KEEL's folds, or a training and a test file."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from skewbench.algorithms.arrays import Ints
from skewbench.tasks.errors import InputError, counted, listing
from skewbench.tasks.fold_files import fold_files
from skewbench.tasks.ingest.copies import content_hashes, occurrences
from skewbench.tasks.ingest.formats import read_bytes, read_table
from skewbench.tasks.ingest.raw_table import RawTable
from skewbench.tasks.study import DatasetSpec
from skewbench.tasks.values.given_splits import marks, split_column
from skewbench.tasks.values.text import as_text

Files = dict[str, bytes]  # by name


def further_files(spec: DatasetSpec) -> Files:
    """Those after the first training file, which is the data set's source."""
    paths = fold_files(spec.keel)[1:] if spec.keel else [spec.test] if spec.test else []
    files = {}
    for path in paths:
        try:
            files[path.name] = read_bytes(path)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    return files


def joined(first: RawTable, files: Files, spec: DatasetSpec) -> tuple[RawTable, pd.DataFrame]:
    """The table of all their rows, and a column for each split that they give."""
    if not files:
        return first, first.frame[[]]
    tables = [first, *(_like(first, name, data, spec) for name, data in files.items())]
    frames = _typed_alike([table.frame for table in tables])
    if spec.keel:
        frame, pairs = _folds(frames[::2], frames[1::2])
        if n_others := len(frame) - sum(map(len, frames[1::2])):
            rows = counted(n_others, "row")
            first.note("partitions", f"Its training files hold {rows} that no other fold tests.")
        frame.index = pd.RangeIndex(1, len(frame) + 1)
    else:
        training, test = frames
        if n_shared := int(content_hashes(test).isin(content_hashes(training)).sum()):
            message = f"The training file holds {n_shared:,} of the test rows too."
            first.note("partitions", f"{message} The files' split is kept, whatever the copies.")
        # The test file's rows are numbered on from the training file's.
        frame = pd.concat([training, test.set_axis(test.index + training.index.max())])
        pairs = [(np.arange(len(training)), np.arange(len(training), len(frame)))]
    splits = {split_column(at): marks(len(frame), *pair) for at, pair in enumerate(pairs)}
    return replace(first, frame=frame), pd.DataFrame(splits, frame.index)


def _like(first: RawTable, name: str, data: bytes, spec: DatasetSpec) -> RawTable:
    """With the first file's columns, in its order."""
    try:
        table = read_table(data, spec.named_columns, spec.encoding)
        if table.frame.empty:
            raise InputError("It has no rows.")
        missing = [column for column in first.frame if column not in table.frame]
        if missing and not table.is_sparse:
            raise InputError(f"It lacks the columns {listing(missing)}.")
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    for finding in table.findings:
        first.note(finding.kind, f"{name}: {finding.message}")
    return replace(table, frame=table.frame.reindex(columns=first.frame.columns, fill_value=0))


def _typed_alike(frames: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """A column that the files store in different types goes back to text, to be typed as one."""

    def is_mixed(name: str) -> bool:
        columns = [frame[name] for frame in frames]
        are_numbers = all(each.dtype.kind in "iuf" for each in columns)
        return not are_numbers and any(each.dtype != columns[0].dtype for each in columns)

    mixed = [*filter(is_mixed, frames[0])]
    return [frame.assign(**{name: as_text(frame[name]) for name in mixed}) for frame in frames]


def _folds(
    trainings: Sequence[pd.DataFrame], tests: Sequence[pd.DataFrame]
) -> tuple[pd.DataFrame, list[tuple[Ints, Ints]]]:
    """The test files' rows, among which each training row is looked for; then any not found."""
    parts, pairs = list(tests), []
    folds = np.repeat(np.arange(len(tests)), [len(test) for test in tests])
    tested = pd.concat(tests)
    for fold, training in enumerate(trainings):
        others = np.flatnonzero(folds != fold)
        places = occurrences(tested.iloc[others]).get_indexer(occurrences(training))
        train, is_new = others[places], places < 0
        train[is_new] = sum(map(len, parts)) + np.arange(is_new.sum())
        parts.append(training[is_new])
        pairs.append((train, np.flatnonzero(folds == fold)))
    return pd.concat(parts), pairs
