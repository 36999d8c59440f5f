"""skewbench list"""

from argparse import Namespace

from skewbench.algorithms.scoring import METRICS
from skewbench.commands.terminal import show_table
from skewbench.tasks.ingest.catalogue import entries
from skewbench.tasks.methods.registry import METHODS
from skewbench.tasks.study_file import built_in_studies, load_study


def main(options: Namespace) -> int:
    if options.what == "methods":
        rows = [(n, "2" if m.two_classes_only else "any", m.summary) for n, m in METHODS.items()]
        show_table(["Method", "Classes", "What it is"], rows)
    elif options.what == "metrics":
        show_table(["Metric", "Definition"], [(n, m.definition) for n, m in METRICS.items()])
    elif options.what == "studies":
        show_table(
            ["Study", "What it is"], [(n, load_study(n).description) for n in built_in_studies()]
        )
    else:
        show_table(
            ["Data set", "Rows", "Classes", "Offline", "Credit"],
            [
                (
                    entry.full_name,
                    sum(entry.counts.values()),
                    2 if entry.positive else len(entry.counts),
                    "yes" if entry.bundled else "no",
                    entry.credit,
                )
                for entry in entries()
            ],
        )
    return 0
