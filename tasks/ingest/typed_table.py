"""From a raw table to a typed one, with its label, its features and what was found."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from skewbench.tasks.errors import InputError, counted, listing, unknown
from skewbench.tasks.ingest import findings as describe
from skewbench.tasks.ingest import labels as labelling
from skewbench.tasks.ingest.raw_table import RawTable
from skewbench.tasks.ingest.roles import Roles, assign_roles
from skewbench.tasks.records.dataset import Dataset, Finding, Kind, Notation
from skewbench.tasks.study import DatasetSpec
from skewbench.tasks.values.columns import convert, infer_kind, infer_notation
from skewbench.tasks.values.widths import encoded_width


@dataclass(frozen=True)
class TypedTable:
    spec: DatasetSpec
    frame: pd.DataFrame  # all columns but the target
    kinds: dict[str, Kind]
    notation: Notation
    roles: Roles
    target: str
    labels: pd.Categorical
    classes: dict[str, int]
    findings: list[Finding]

    def to_store(self) -> pd.DataFrame:
        stored = self.roles.needed(self.frame)
        stored[self.target], stored.attrs = self.labels, {}
        return stored.reset_index(drop=True)

    def record(self) -> Dataset:
        """All but its `digest` and `origin`."""
        spec, classes, features = self.spec, self.classes, self.frame[self.roles.features]
        rarest = min(reversed(classes), key=lambda label: classes[label])
        return Dataset(
            name=spec.title,
            digest="",
            origin="",
            rows=len(features),
            target=self.target,
            classes=classes,
            positive=(spec.positive or rarest) if len(classes) == 2 else None,
            columns=self.kinds,
            features=self.roles.features,
            width=sum(encoded_width(cells, self.kinds[name]) for name, cells in features.items()),
            missing_cells=int(self.frame.isna().sum().sum()),
            group=self.roles.group,
            time=self.roles.time,
            has_copies=self.roles.has_copies,
            notation=self.notation,
            findings=[*self.findings, *self.roles.findings, *describe.describe_gaps(features)],
            rows_digest=self.roles.rows_digest,
        )


def notation_of(table: RawTable, given: Notation, fallback: Notation | None = None) -> Notation:
    """What the user said, or else what the cells show, or else the format's custom."""
    shown, fallback = infer_notation(table.frame), fallback or Notation()
    decimal = given.decimal or shown.decimal
    # Semicolons alone do not make 1.234 a thousand: plenty of programs write them with points.
    if decimal is None and table.decimal == ",":
        has_commas = any(cells.str.contains(r"\d,\d").any() for _, cells in table.frame.items())
        decimal = "," if has_commas else "."
    return Notation(
        decimal=decimal or table.decimal or fallback.decimal,
        date_order=given.date_order or shown.date_order or fallback.date_order,
    )


def type_table(table: RawTable, spec: DatasetSpec, known_leaks: Collection[str] = ()) -> TypedTable:
    if table.frame.empty:
        raise InputError("It has no rows.")
    for name in spec.named_columns:
        if name not in table.frame:
            raise unknown("column", name, table.frame)
    target, findings = labelling.choose_target(table, spec.target)
    _check_roles(spec, target)
    labels = labelling.read_labels(table.frame[target])
    if unlabelled := len(table.frame) - len(labels):
        message = f"Left out {counted(unlabelled, 'row')} without a label."
        findings.append(Finding(kind="unlabelled", message=message))
        table.frame = table.frame.loc[labels.index]
    frame, kinds, notation = typed_columns(table, spec, target)

    merged = labelling.against_the_rest(labels, spec.positive) if spec.positive else labels
    roles = assign_roles(frame, kinds, labels, merged, spec, table.unused, known_leaks)
    classes = labelling.class_counts(merged)
    categories = merged.array.reorder_categories(list(classes))
    findings += describe.describe_classes(classes)
    return TypedTable(spec, frame, kinds, notation, roles, target, categories, classes, findings)


def _check_roles(spec: DatasetSpec, target: str) -> None:
    if target in (*spec.drop, spec.group, spec.time):
        raise InputError(f"{target!r} is the label, so it cannot be dropped or split on.")
    if both := set(spec.drop) & set(spec.keep):
        raise InputError(f"{listing(both)} cannot be both dropped and kept.")


def typed_columns(
    table: RawTable, spec: DatasetSpec, target: str | None
) -> tuple[pd.DataFrame, dict[str, Kind], Notation]:
    """All columns but the target."""
    notation = notation_of(table, Notation(decimal=spec.decimal, date_order=spec.date_order))
    # Groups are names, however much they look like numbers, and dropped columns must not raise.
    as_written = [*spec.categorical, *spec.drop, *filter(None, [spec.group])]
    declared = table.kinds | dict.fromkeys(as_written, Kind.CATEGORICAL)
    columns, kinds = {}, {}
    for name, cells in table.frame.drop(columns=target or []).items():
        kinds[name] = declared.get(name) or infer_kind(cells)
        columns[name] = convert(cells, kinds[name], notation)
    for name in filter(None, (spec.group, spec.time)):
        if columns[name].hasnans:
            row = columns[name].isna().idxmax()
            raise InputError(f"Rows are split on {name!r}, but it is blank in row {row}.")
    if spec.time and kinds[spec.time] not in (Kind.DATE, Kind.NUMERIC):
        raise InputError(f"The time column {spec.time!r} must hold dates or numbers.")
    return pd.DataFrame(columns, index=table.frame.index, copy=False), kinds, notation
