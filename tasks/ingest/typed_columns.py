"""A raw table's columns as numbers, dates, categories and text."""

from dataclasses import dataclass, field

import pandas as pd

from skewbench.tasks.errors import InputError
from skewbench.tasks.ingest.raw_table import RawTable
from skewbench.tasks.records.dataset import Finding, Kind, Notation
from skewbench.tasks.study import DatasetSpec
from skewbench.tasks.values.cells import Column, Unreadable, written_values
from skewbench.tasks.values.columns import infer_kind, infer_notation, read_column
from skewbench.tasks.values.numbers import may_be_rounded

_CODE = r"[A-Za-z]{1,4}[- ]?\d[\w.-]*"


@dataclass
class TypedColumns:
    frame: pd.DataFrame
    usual: Notation
    kinds: dict[str, Kind] = field(default_factory=dict)
    notations: dict[str, Notation] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)


def notation_of(table: RawTable, given: Notation) -> Notation:
    """What the user said, or else what the cells show, or else the format's custom."""
    shown = infer_notation(table.frame)
    decimal = given.decimal or shown.decimal
    # Semicolons alone do not make 1.234 a thousand: plenty of programs write them with points.
    if decimal is None and table.decimal == ",":
        has_commas = any(cells.str.contains(r"\d,\d").any() for _, cells in table.frame.items())
        decimal = "," if has_commas else "."
    return Notation(
        decimal=decimal or table.decimal, date_order=given.date_order or shown.date_order
    )


def typed_columns(table: RawTable, spec: DatasetSpec, target: str | None) -> TypedColumns:
    """All columns but the target."""
    table.refuse_nested(name for name in table.frame if name not in spec.drop)
    usual = notation_of(table, Notation(decimal=spec.decimal, date_order=spec.date_order))
    # Groups are names, however much they look like numbers, and dropped columns must not raise.
    as_written = [*spec.categorical, *spec.drop, *filter(None, [spec.group])]
    declared = table.kinds | dict.fromkeys(as_written, Kind.CATEGORICAL)
    typed, columns = TypedColumns(table.frame, usual), {}
    for name, cells in table.frame.drop(columns=target or []).items():
        notation = usual.model_copy(update={"literal": table.literal.get(name, [])})
        column = Column(cells)
        kind = declared.get(name) or infer_kind(column)
        try:
            columns[name], notation = read_column(column, kind, notation)
        except Unreadable as odd:
            if name in declared or kind is not Kind.NUMERIC or not _are_codes(odd.cells):
                raise
            typed.findings.append(_codes_finding(odd.cells))
            columns[name], notation = read_column(column, kind := Kind.CATEGORICAL, notation)
        is_inferred_number = kind is Kind.NUMERIC and name not in declared and name != spec.time
        if is_inferred_number and _are_long_ids(column, columns[name]):
            columns[name], notation = read_column(column, kind := Kind.CATEGORICAL, notation)
        typed.kinds[name], typed.notations[name] = kind, notation
    typed.frame = pd.DataFrame(columns, index=table.frame.index, copy=False)
    _check_split_columns(typed, spec)
    return typed


def _are_long_ids(raw: Column, numbers: pd.Series) -> bool:
    if raw.cells.dtype.kind == "f" or not may_be_rounded(numbers.to_numpy()):
        return False
    return bool(written_values(raw.distinct).dropna().str.fullmatch(r"[-+]?\d+").all())


def _are_codes(odd: pd.Series) -> bool:
    """V57 among digits makes codes of them all. 12kg is a slip."""
    return bool(odd.str.fullmatch(_CODE).all())


def _codes_finding(odd: pd.Series) -> Finding:
    message = f"{odd.name!r} is read as categories: among its numbers are codes such as"
    message += f" {odd.iloc[0][:60]!r}, in row {odd.index[0]}."
    return Finding(kind="codes", message=message, columns=[str(odd.name)])


def _check_split_columns(typed: TypedColumns, spec: DatasetSpec) -> None:
    for name in filter(None, (spec.group, spec.time)):
        if typed.frame[name].hasnans:
            row = typed.frame[name].isna().idxmax()
            raise InputError(f"Rows are split on {name!r}, but it is blank in row {row}.")
    if spec.time and typed.kinds[spec.time] not in (Kind.DATE, Kind.NUMERIC):
        raise InputError(f"The time column {spec.time!r} must hold dates or numbers.")
