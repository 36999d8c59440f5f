"""What the terminal says at the end of a run."""

import json
import os
from pathlib import Path
from typing import Any

from skewbench.commands.terminal import say, show_ranking
from skewbench.tasks.compare.champions import model_lines
from skewbench.tasks.compare.results import Comparison
from skewbench.tasks.decide import wording
from skewbench.tasks.records.run import Run, Summary
from skewbench.tasks.report.failures import failure_total
from skewbench.tasks.report.run_tables import changes_in_words
from skewbench.tasks.workspace import Workspace

_MOST_LINES = 5


def conclude(summary: Summary, workspace: Workspace) -> None:
    comparisons = json.loads(summary.report.with_name("comparison.json").read_bytes())
    show_ranking(comparisons[summary.metric])
    if summary.changes:
        say(changes_in_words(summary.changes))
    run = workspace.load_run(summary.prefect_flow_run_id)
    for lines in (model_lines(run) if run else [], summary.notes):
        for line in lines[:_MOST_LINES]:
            say(line)
        if len(lines) > _MOST_LINES:
            say(f"See summary.json for {len(lines) - _MOST_LINES} more.")
    if run:
        _advise(run, comparisons[summary.metric], summary.report.parent)
    if run and summary.failures:
        say(failure_total(run), "red")
    for problem in [*(f"Failed: {each}" for each in summary.failures), *summary.warnings]:
        say(problem, "red")
    say("Trials: " + ", ".join(f"{count:,} {kind}" for kind, count in summary.trials.items()) + ".")
    say(f"Report: {summary.report}")


def _advise(run: Run, comparison: dict[str, Any], out: Path) -> None:
    for name, check in run.champion_checks.items():
        say(wording.champion_in_words(name, check), "red" * check.decayed)
    if len(run.datasets) == 1 and run.advice:
        (dataset,), (advice,) = run.datasets, run.advice.values()
        say("")
        for line in wording.advice_in_words(advice, dataset, Comparison.model_validate(comparison)):
            say(line)
        say(f"To score new rows: {wording.predict_command(dataset, Path(os.path.relpath(out)))}\n")
