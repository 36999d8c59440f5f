"""skewbench predict"""

import sys
from argparse import Namespace

from skewbench.tasks.errors import InputError
from skewbench.tasks.ingest.formats import read_bytes, read_table
from skewbench.tasks.ingest.store import naming
from skewbench.tasks.ingest.typed_table import notation_of
from skewbench.tasks.model.storage import load_model
from skewbench.tasks.records.dataset import Notation
from skewbench.tasks.report.escaping import write_csv
from skewbench.tasks.workspace import replacing


def main(options: Namespace) -> int:
    if options.out and options.out.resolve() == options.file.resolve():
        raise InputError("--out names the input file, which would be overwritten.")
    model = load_model(options.model, options.trust)
    with naming(options.file):
        table = read_table(read_bytes(options.file), list(model.encoder.kinds), options.encoding)
        stated = Notation(decimal=options.decimal, date_order=options.date_order)
        shown = notation_of(table, stated)
        notation = Notation(
            decimal=shown.decimal or model.decimal, date_order=shown.date_order or model.date_order
        )
        predictions = model.predict_table(table.frame, notation)
    if options.out is None:
        sys.stdout.write(str(write_csv(predictions, None)))
        return 0
    with replacing(options.out) as draft:
        if options.out.suffix.lower() in (".parquet", ".pq"):
            predictions.to_parquet(draft, index=False)
        else:
            write_csv(predictions, draft)
    return 0
