"""Parquet and Feather."""

from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from skewbench.tasks.ingest.limits import check_limit, check_shape
from skewbench.tasks.ingest.raw_table import RawTable, from_frame
from skewbench.tasks.values.text import column_name

_MEASURED_AT_ONCE = 256
_TEXT_TYPES = pa.string(), pa.large_string(), pa.binary(), pa.large_binary(), pa.string_view()


def check_parquet_shape(stream: IO[bytes]) -> pq.ParquetFile:
    file = pq.ParquetFile(stream)
    shape = file.metadata
    check_shape(shape.num_rows, len(file.schema_arrow))
    groups = map(shape.row_group, range(shape.num_row_groups))
    check_limit("bytes unpacked", sum(group.total_byte_size for group in groups))
    return file


def read_parquet(data: bytes) -> RawTable:
    file = check_parquet_shape(pa.BufferReader(data))
    schema = file.schema_arrow
    # Parquet stores a repeated text once, or as a difference, so its size says little. A
    # dictionary keeps it so, and other text is measured before it is held.
    texts = [field.name for field in schema if field.type in _TEXT_TYPES]
    differenced = _differenced(file.metadata)
    size = 0
    for batch in file.iter_batches(_MEASURED_AT_ONCE, columns=differenced) if differenced else ():
        check_limit("bytes unpacked", size := size + batch.nbytes)
    coded = [name for name in texts if name not in differenced]
    table = pq.ParquetFile(pa.BufferReader(data), read_dictionary=coded).read(_flat(schema))
    check_limit("bytes unpacked", size + sum(_full_size(table[name]) for name in coded))
    return _raw_table(table, schema)


def _differenced(metadata: pq.FileMetaData) -> list[str]:
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = (group.column(at) for group in groups for at in range(group.num_columns))
    deltas = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}
    return list({chunk.path_in_schema for chunk in chunks if deltas & set(chunk.encodings)})


def _full_size(column: pa.ChunkedArray) -> int:
    lengths = (pc.binary_length(part.dictionary).take(part.indices) for part in column.chunks)
    return sum(pc.sum(each).as_py() or 0 for each in lengths)


def read_feather(data: bytes) -> RawTable:
    file = pa.ipc.open_file(data)
    n_rows = size = 0
    for batch in map(file.get_batch, range(file.num_record_batches)):
        check_shape(n_rows := n_rows + batch.num_rows, batch.num_columns)
        check_limit("bytes unpacked", size := size + batch.nbytes)
    return _raw_table(file.read_all().select(_flat(file.schema)), file.schema)


def _flat(schema: pa.Schema) -> list[str]:
    return [field.name for field in schema if not pa.types.is_nested(field.type)]


def _raw_table(table: pa.Table, schema: pa.Schema) -> RawTable:
    """`schema` is the file's own, with its nested columns."""
    frame = table.to_pandas(ignore_metadata=True, integer_object_nulls=True, date_as_object=False)
    saved = schema.pandas_metadata or {}
    # pandas saves an index that has no name, or a column's name, as __index_level_0__.
    index = [name for name in saved.get("index_columns", ()) if isinstance(name, str)]
    named = [name for name in index if not name.startswith("__index_level_")]
    order = [*named, *(name for name in schema.names if name not in index)]
    nested = [name for name in order if name not in frame]
    raw = from_frame(pd.DataFrame(frame, columns=order) if nested else frame[order])
    declared = {column_name(field.name) for field in schema if pa.types.is_dictionary(field.type)}
    raw.kinds = {name: kind for name, kind in raw.kinds.items() if name in declared}
    raw.nested = [*map(column_name, nested)]
    target = saved.get("attributes", {}).get("target")
    raw.target = target if str(target) in raw.frame else None
    return raw
