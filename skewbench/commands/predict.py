"""skewbench predict"""

import sys
from argparse import Namespace

from skewbench.tasks.errors import InputError, printable
from skewbench.tasks.ingest.for_a_model import read_for_model
from skewbench.tasks.ingest.store import naming
from skewbench.tasks.model.storage import load_model
from skewbench.tasks.records.dataset import Notation
from skewbench.tasks.report.escaping import write_csv
from skewbench.tasks.workspace import replacing


def main(options: Namespace) -> int:
    if options.out and options.out.resolve() == options.file.resolve():
        raise InputError("--out names the input file, which would be overwritten.")
    model = load_model(options.model, options.trust)
    with naming(options.file):
        table = read_for_model(options.file, model.rules, options.encoding)
        stated = Notation(decimal=options.decimal, date_order=options.date_order)
        new = model.read(table.frame, stated)
        predictions = model.answer(new, options.id, options.explain)
    for remark in [*(finding.message for finding in table.findings), *new.remarks]:
        print(f"skewbench: {printable(remark)}", file=sys.stderr)
    if options.out is None:
        sys.stdout.write(str(write_csv(predictions, None)))
        return 0
    with replacing(options.out) as draft:
        if options.out.suffix.lower() in (".parquet", ".pq"):
            predictions.to_parquet(draft, index=False)
        else:
            write_csv(predictions, draft)
    return 0
