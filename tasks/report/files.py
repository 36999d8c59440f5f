"""The files that a run writes as its report."""

from pathlib import Path

from skewbench.tasks.compare.results import comparison_json
from skewbench.tasks.compare.standings import Standings
from skewbench.tasks.records.run import Run
from skewbench.tasks.report.escaping import write_csv
from skewbench.tasks.report.sections import run_page
from skewbench.tasks.score.evaluation import score_table


def write_report(run: Run, found: Standings, folder: Path) -> None:
    run_page(run, found).write(folder)
    write_csv(score_table([e for e in run.evaluations if e.training.ranked]), folder / "scores.csv")
    if unranked := [each for each in run.evaluations if not each.training.ranked]:
        write_csv(score_table(unranked), folder / "unranked_scores.csv")
    (folder / "comparison.json").write_text(comparison_json(found.comparisons), encoding="utf-8")
