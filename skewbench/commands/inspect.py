"""skewbench inspect"""

import json
from argparse import Namespace

from skewbench.commands.options import table_options
from skewbench.commands.terminal import say, show_table
from skewbench.tasks.ingest.formats import read_bytes, read_table
from skewbench.tasks.ingest.store import naming
from skewbench.tasks.ingest.typed_table import type_table
from skewbench.tasks.study_file import validated


def main(options: Namespace) -> int:
    (spec,) = validated({"datasets": [{"path": options.file} | table_options(options)]}).datasets
    with naming(options.file):
        table = read_table(read_bytes(options.file), spec.named_columns)
        _, dataset = type_table(table, spec)
    if options.json:
        shown = {"rows", "target", "classes", "columns", "features", "missing_cells", "findings"}
        print(json.dumps(dataset.model_dump(mode="json", include=shown), indent=2))
        return 0
    say(f"{dataset.rows:,} rows; the label is {dataset.target!r}.", "bold")
    classes = dataset.classes.items()
    show_table(
        ["Class", "Rows", "Share"], [(c, f"{n:,}", f"{n / dataset.rows:.1%}") for c, n in classes]
    )
    columns = [
        (name, kind.value, "feature" if name in dataset.features else "left out")
        for name, kind in dataset.columns.items()
    ]
    show_table(["Column", "Kind", "Use"], columns)
    for finding in dataset.findings:
        say(f"- {finding.message}")
    return 0
