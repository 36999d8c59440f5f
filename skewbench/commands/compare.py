"""skewbench compare"""

import sys
from argparse import Namespace

from skewbench.commands.terminal import say, show_ranking
from skewbench.tasks.compare.comparison import ComparisonOptions, compare_metric
from skewbench.tasks.compare.kinship import catalogued_tables
from skewbench.tasks.compare.results import comparison_json
from skewbench.tasks.compare.score_file import higher_is_better, read_scores
from skewbench.tasks.errors import InputError, unknown
from skewbench.tasks.folders import out_folder


def main(options: Namespace) -> int:
    if not (0 < options.test_share < 1 and options.rope >= 0):
        raise InputError("--test-share must be between 0 and 1, and --rope at least 0.")
    out = out_folder("", options.out, [options.file]) if options.out else None
    scores, notes = read_scores(options.file)
    methods, metrics = (list(scores[column].unique()) for column in ("method", "metric"))
    for kind, name, known in [
        ("control", options.control, methods),
        ("metric", options.metric, metrics),
    ]:
        if name is not None and name not in known:
            raise unknown(kind, name, known)
    overlap = options.test_share / (1 - options.test_share)
    settings = ComparisonOptions(
        options.control, options.rope, overlap, source_tables=catalogued_tables()
    )
    comparisons = {
        metric: compare_metric(
            scores,
            metric,
            methods,
            higher_is_better(metric) and not options.lower_is_better,
            settings,
        ).with_notes(notes)
        for metric in sorted(metrics, key=lambda metric: metric != options.metric)
    }
    if out:
        from skewbench.tasks.report import sections

        page = sections.scores_page(options.file.stem, scores, comparisons, options.rope, {})
        page.write(out)
        (out / "comparison.json").write_text(comparison_json(comparisons), encoding="utf-8")
    if options.json:
        sys.stdout.write(comparison_json(comparisons))
        return 0
    for result in comparisons.values():
        show_ranking(result.model_dump())
    if out:
        say(f"Report: {out.resolve() / 'report.html'}")
    return 0
