"""skewbench inspect"""

import json
from argparse import Namespace
from typing import Any

from skewbench.commands.options import table_options
from skewbench.commands.terminal import say, show_table
from skewbench.tasks.errors import NoTarget, counted
from skewbench.tasks.ingest.formats import read_bytes, read_table
from skewbench.tasks.ingest.options import with_real_names
from skewbench.tasks.ingest.store import naming
from skewbench.tasks.ingest.typed_columns import typed_columns
from skewbench.tasks.ingest.typed_table import type_table
from skewbench.tasks.records.dataset import Finding
from skewbench.tasks.study import DatasetSpec
from skewbench.tasks.study_file import validated


def main(options: Namespace) -> int:
    (spec,) = validated({"datasets": [{"path": options.file} | table_options(options)]}).datasets
    with naming(options.file):
        found = _describe(read_bytes(options.file), spec)
    if options.json:
        print(json.dumps(found, indent=2))
        return 0
    rows, classes = found["rows"], found["classes"].items()
    say(counted(rows, "row") + (f"; the label is {found['target']!r}." if classes else "."), "bold")
    if classes:
        show_table(
            ["Class", "Rows", "Share"], [(c, f"{n:,}", f"{n / rows:.1%}") for c, n in classes]
        )
    roles = dict.fromkeys([*found["features"], found["target"]], "")
    roles |= {found["group"]: "groups the splits", found["time"]: "orders the splits"}
    columns = [(name, kind, roles.get(name, "left out")) for name, kind in found["columns"].items()]
    show_table(["Column", "Kind", ""], columns)
    for finding in found["findings"]:
        say(f"- {finding['message']}")
    return 0


def _describe(data: bytes, spec: DatasetSpec) -> dict[str, Any]:
    table = read_table(data, spec.named_columns, spec.encoding)
    try:
        dataset = type_table(table, spec).record()
    except NoTarget as unclear:
        # Seeing the columns is how a user finds the label.
        typed = typed_columns(table, with_real_names(spec, table), None)
        frame, kinds = typed.frame, typed.kinds
        findings = [*table.findings, *typed.findings, Finding(kind="target", message=str(unclear))]
        return {
            "rows": len(frame),
            "target": None,
            "classes": {},
            "columns": kinds,
            "features": list(kinds),
            "group": None,
            "time": None,
            "missing_cells": int(frame.isna().sum().sum()),
            "findings": [each.model_dump() for each in findings],
        }
    shown = {"rows", "target", "classes", "features", "group", "time", "missing_cells", "findings"}
    columns = {name: dataset.columns.get(name, "label") for name in table.frame}
    return dataset.model_dump(mode="json", include=shown) | {"columns": columns}
