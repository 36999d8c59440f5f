"""A user's options that name columns, held against a table."""

from skewbench.tasks.errors import InputError, listing, unknown
from skewbench.tasks.ingest.raw_table import RawTable
from skewbench.tasks.study import DatasetSpec
from skewbench.tasks.values.names import find_column


def with_real_names(spec: DatasetSpec, table: RawTable) -> DatasetSpec:
    """Each column by the table's name for it, though given in another case or header row."""

    def real(name: str) -> str:
        if found := find_column(name, list(table.frame), table.other_names):
            return found
        raise unknown("column", name, table.frame)

    ones = {key: real(name) for key in ("target", "group", "time") if (name := getattr(spec, key))}
    lists = {key: [*map(real, getattr(spec, key))] for key in ("drop", "keep", "categorical")}
    return spec.model_copy(update=ones | lists)


def check_roles(spec: DatasetSpec, target: str) -> None:
    if target in (*spec.drop, spec.group, spec.time):
        raise InputError(f"{target!r} is the label, so it cannot be dropped or split on.")
    if both := set(spec.drop) & set(spec.keep):
        raise InputError(f"{listing(both)} cannot be both dropped and kept.")
