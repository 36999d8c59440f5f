"""A file of new rows for a model."""

from pathlib import Path

from skewbench.tasks.errors import InputError, listing
from skewbench.tasks.ingest.formats import read_bytes, read_table
from skewbench.tasks.ingest.raw_table import RawTable
from skewbench.tasks.records.dataset import ReadingRules


def read_for_model(path: Path, rules: ReadingRules, encoding: str | None = None) -> RawTable:
    """With a row for each of the file's. Without a header, its columns are numbered from 0."""
    features = list(rules.notations)
    others = [rules.other_names[name] for name in features if name in rules.other_names]
    table = read_table(read_bytes(path), [*features, *others], encoding, rules)
    table.refuse_nested(features)
    if not table.has_header:
        if rules.has_header:
            raise InputError(f"No row of it names the model's columns: {listing(features)}.")
        table.frame = table.frame.set_axis(range(table.frame.shape[1]), axis=1)
    return table
