"""From a raw table to a typed one, with its label, its features and what was found."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from skewbench.tasks.errors import InputError, counted
from skewbench.tasks.ingest import findings as describe
from skewbench.tasks.ingest import labels as labelling
from skewbench.tasks.ingest.options import check_roles, with_real_names
from skewbench.tasks.ingest.raw_table import RawTable
from skewbench.tasks.ingest.roles import Roles, assign_roles
from skewbench.tasks.ingest.row_names import order_column, row_names
from skewbench.tasks.ingest.typed_columns import TypedColumns, typed_columns
from skewbench.tasks.records.dataset import Dataset, Finding, Kind, Notation, ReadingRules
from skewbench.tasks.study import DatasetSpec
from skewbench.tasks.values.widths import encoded_width


@dataclass(frozen=True)
class TypedTable:
    spec: DatasetSpec
    frame: pd.DataFrame  # all columns but the target
    kinds: dict[str, Kind]
    gaps: pd.Series  # how many, by column
    notation: Notation
    rules: ReadingRules
    roles: Roles
    target: str
    labels: pd.Categorical
    classes: dict[str, int]
    findings: list[Finding]
    order: str | None
    row_names: pd.DataFrame

    def to_store(self) -> pd.DataFrame:
        stored = self.roles.needed(self.frame)
        for name, notation in self.rules.notations.items():
            if notation.gap:
                stored[name] = stored[name].fillna(notation.gap)
        labels = pd.Series(self.labels, stored.index, name=self.target)
        stored = pd.concat([stored, labels], axis=1).reset_index(drop=True)
        stored.attrs = {}
        return stored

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
            missing_cells=int(self.gaps.sum()),
            group=self.roles.group,
            time=self.roles.time,
            has_copies=self.roles.has_copies,
            notation=self.notation,
            rules=self.rules,
            findings=[
                *self.findings,
                *self.roles.findings,
                *describe.describe_gaps(self.gaps[self.roles.features]),
            ],
            rows_digest=self.roles.rows_digest,
            identifiers=self.roles.identifiers,
            order=self.order,
        )


def type_table(table: RawTable, spec: DatasetSpec, known_leaks: Collection[str] = ()) -> TypedTable:
    if table.frame.empty:
        raise InputError("It has no rows.")
    spec = with_real_names(spec, table)
    target, findings = labelling.choose_target(table, spec.target)
    check_roles(spec, target)
    labels = _labels(table, target, spec, findings)
    columns = typed_columns(table, spec, target)

    merged = labels
    if spec.positive:
        positive = labelling.find_class(labels, spec.positive)
        spec = spec.model_copy(update={"positive": positive})
        merged = labelling.against_the_rest(labels, positive)
    frame, kinds = columns.frame, columns.kinds
    roles = assign_roles(frame, kinds, labels, merged, spec, table.unused, known_leaks)
    classes = labelling.class_counts(merged)
    categories = merged.array.reorder_categories(list(classes))
    findings = [*table.findings, *findings, *columns.findings, *describe.describe_classes(classes)]
    rules = _rules(table, columns, roles.features, target)
    order = order_column(frame, kinds, roles)
    names = row_names(table.frame, frame, roles.identifiers, order)
    return TypedTable(
        spec,
        frame,
        kinds,
        columns.gaps,
        columns.usual,
        rules,
        roles,
        target,
        categories,
        classes,
        findings,
        order,
        names,
    )


def _labels(table: RawTable, target: str, spec: DatasetSpec, findings: list[Finding]) -> pd.Series:
    """Rows that have no label are taken out of the table, and counted."""
    table.refuse_nested([target])
    literal = table.literal.get(target, ())
    labels, merges = labelling.read_labels(table.frame[target], literal, target in spec.keep)
    findings += merges
    if unlabelled := len(table.frame) - len(labels):
        message = f"Left out {counted(unlabelled, 'row')} without a label."
        findings.append(Finding(kind="unlabelled", message=message))
        table.frame = table.frame.loc[labels.index]
    return labels


def _rules(
    table: RawTable, columns: TypedColumns, features: list[str], target: str
) -> ReadingRules:
    blank = columns.gaps[features] / len(columns.frame)
    return ReadingRules(
        notations={name: columns.notations[name] for name in features},
        columns=list(table.frame),
        target=target,
        has_header=table.has_header,
        is_sparse=table.is_sparse,
        other_names=table.other_names,
        delimiter=table.delimiter,
        encoding=table.encoding,
        blank_shares={name: share for name, share in blank.items() if share},
    )
