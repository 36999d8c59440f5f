"""A raw table's columns as numbers, dates, categories and text."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from skewbench.tasks.errors import InputError
from skewbench.tasks.ingest.findings import count_gaps
from skewbench.tasks.ingest.raw_table import RawTable
from skewbench.tasks.ingest.threads import by_column
from skewbench.tasks.records.dataset import Finding, Kind, Notation
from skewbench.tasks.study import DatasetSpec
from skewbench.tasks.values.cells import Column, Unreadable, written_values
from skewbench.tasks.values.columns import infer_kind, infer_notation, read_column
from skewbench.tasks.values.numbers import may_be_rounded

_CODE = r"[A-Za-z]{1,4}[- ]?\d[\w.-]*"
type _Typed = tuple[pd.Series, Notation, Kind, list[Finding]]


@dataclass
class TypedColumns:
    frame: pd.DataFrame
    usual: Notation
    kinds: dict[str, Kind] = field(default_factory=dict)
    notations: dict[str, Notation] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    @cached_property
    def gaps(self) -> pd.Series:
        return count_gaps(self.frame)


def notation_of(table: RawTable, given: Notation, columns: Collection[Column] = ()) -> Notation:
    """What the user said, or else what the cells show, or else the format's custom."""
    shown = infer_notation(columns or (Column(cells) for _, cells in table.frame.items()))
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
    raw = {name: Column(cells) for name, cells in table.frame.items()}
    given = Notation(decimal=spec.decimal, date_order=spec.date_order)
    usual = notation_of(table, given, raw.values())
    # Groups are names, however much they look like numbers, and dropped columns must not raise.
    as_written = [*spec.categorical, *spec.drop, *filter(None, [spec.group])]
    declared = table.kinds | dict.fromkeys(as_written, Kind.CATEGORICAL)
    typed, columns = TypedColumns(table.frame, usual), {}

    def read(name: str) -> _Typed:
        notation = usual.model_copy(update={"literal": table.literal.get(name, [])})
        return _typed(raw.pop(name), declared.get(name), notation, name == spec.time)

    names = [name for name in table.frame if name != target]
    for name, each in by_column(read, names):
        columns[name], typed.notations[name], typed.kinds[name], findings = each
        typed.findings += findings
    typed.frame = pd.DataFrame(columns, index=table.frame.index, copy=False)
    _check_split_columns(typed, spec)
    return typed


def _typed(column: Column, declared: Kind | None, notation: Notation, is_time: bool) -> _Typed:
    kind, findings = declared or infer_kind(column), list[Finding]()
    is_inferred_number = kind is Kind.NUMERIC and not declared
    try:
        cells, notation = read_column(column, kind, notation)
        if not (is_inferred_number and not is_time and _are_long_ids(column, cells)):
            return cells, notation, kind, findings
    except Unreadable as odd:
        if not (is_inferred_number and _are_codes(odd.cells)):
            raise
        findings.append(_codes_finding(odd.cells))
    return *read_column(column, Kind.CATEGORICAL, notation), Kind.CATEGORICAL, findings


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
