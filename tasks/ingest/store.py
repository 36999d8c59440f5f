"""Ingestion from end to end: fetch, read, type, check and store."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd

from skewbench.tasks.errors import InputError
from skewbench.tasks.ingest.catalogue import Entry, look_up
from skewbench.tasks.ingest.formats import read_table
from skewbench.tasks.ingest.labels import choose_target, class_counts, read_labels
from skewbench.tasks.ingest.partitions import Files, further_files, joined
from skewbench.tasks.ingest.raw_table import RawTable
from skewbench.tasks.ingest.sources import Source, fetch
from skewbench.tasks.ingest.typed_table import TypedTable, type_table
from skewbench.tasks.records.base import digest
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.study import DatasetSpec
from skewbench.tasks.versions import code_digest, versions
from skewbench.tasks.workspace import Workspace, drafted, write_atomically

_SAMPLE_ROWS, _PAGE_ROWS = 1000, 100_000
_NOT_ABOUT_READING = {"name", "path", "test", "score_on", "ranked", "label_noise", "variant_of"}


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Say which source an input error is about."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{source}: {error}") from None


def ingest(
    spec: DatasetSpec, workspace: Workspace, suite: str = "bundled", data_dir: Path | None = None
) -> Dataset:
    """The source is always read again; it is parsed again only if its bytes have changed."""
    entry = look_up(spec.catalogue, suite) if spec.catalogue else None
    with naming(spec.path or spec.title):
        source, further = fetch(spec, entry, workspace, data_dir), further_files(spec)
        options = spec.model_dump(mode="json", exclude=_NOT_ABOUT_READING)
        code = code_digest("tasks.ingest", "tasks.values"), versions("pandas", "pyarrow")
        reading = workspace.reading(digest(source.data, *further.values(), options, entry, code))
        dataset = _recalled(reading, workspace)
        if dataset is None:
            dataset = _stored(*_read(source, further, spec, entry), workspace)
            write_atomically(reading, dataset.model_dump_json().encode())
    credit = entry.credit if entry else ""
    return dataset.model_copy(
        update={
            "name": spec.title,
            "origin": source.origin,
            "credit": credit,
            "ranked": spec.ranked,
            "label_noise": spec.label_noise,
        }
    )


def load_table(dataset: Dataset, workspace: Workspace) -> pd.DataFrame:
    return pd.read_parquet(workspace.table(dataset.digest))


def _recalled(reading: Path, workspace: Workspace) -> Dataset | None:
    with suppress(OSError, ValueError):
        dataset = Dataset.model_validate_json(reading.read_bytes())
        if all(digest(workspace.table(name)) == name for name in dataset.tables):
            return dataset
    return None


def _read(
    source: Source, further: Files, spec: DatasetSpec, entry: Entry | None
) -> tuple[TypedTable, pd.DataFrame]:
    """The table, and the splits that its files give."""
    table = read_table(source.data, spec.named_columns, spec.encoding)
    if entry:
        spec = _as_catalogued(table, source, spec, entry)
    if spec.keel:  # its folds take every row for a case of its own
        spec = spec.model_copy(update={"split_duplicates": True})
    table, splits = joined(table, further, spec)
    typed = type_table(table, spec, entry.leaks.split() if entry else ())
    return typed, splits.loc[typed.frame.index] if further else pd.DataFrame()


def _as_catalogued(table: RawTable, source: Source, spec: DatasetSpec, entry: Entry) -> DatasetSpec:
    table.target = entry.target or table.target or table.frame.columns[-1]
    try:
        _check_counts(table, entry)
    except InputError:
        if source.download:
            source.download.unlink()
        raise
    # OpenML has already dropped the identifiers that a study may ask to keep.
    keep = [name for name in spec.keep if name in table.frame or name not in entry.leaks.split()]
    settled: dict = {"positive": spec.positive or entry.positive or None, "keep": keep}
    # Published results on these tables take every row for a case of its own.
    settled["split_duplicates"] = True
    return spec.model_copy(update=settled)


def _check_counts(table: RawTable, entry: Entry) -> None:
    found = class_counts(read_labels(table.frame[choose_target(table, None)[0]])[0])
    if found != entry.counts:
        raise InputError(f"Its classes should count {entry.counts}, but count {found}.")


def _stored(table: TypedTable, splits: pd.DataFrame, workspace: Workspace) -> Dataset:
    frame = table.to_store().assign(**{name: each.to_numpy() for name, each in splits.items()})
    # Arrow writes without the interpreter's lock, so the rows can be described meanwhile.
    with ThreadPoolExecutor() as writer:
        written = writer.submit(_write, frame, workspace)
        names = writer.submit(_write, table.row_names, workspace)
        record = table.record()
    return record.model_copy(
        update={
            "digest": written.result(),
            "row_names": names.result(),
            "given_splits": splits.shape[1],
        }
    )


def _write(frame: pd.DataFrame, workspace: Workspace) -> str:
    # Dictionaries, statistics and compression only slow the writing of measurements down.
    is_varied = frame.head(_SAMPLE_ROWS).nunique() > _SAMPLE_ROWS / 2
    measurements = frame.columns[is_varied & (frame.dtypes == "float64")]
    with drafted(workspace.table("")) as draft:
        frame.to_parquet(
            draft,
            index=False,
            write_statistics=False,
            write_batch_size=_PAGE_ROWS,
            max_rows_per_page=_PAGE_ROWS,
            compression={name: "none" if name in measurements else "lz4" for name in frame},
            column_encoding=dict.fromkeys(frame.select_dtypes("int64"), "DELTA_BINARY_PACKED"),
            use_dictionary=[*frame.select_dtypes("category")],
        )
        draft.replace(workspace.table(name := digest(draft)))
    return name
