"""skewbench run"""

import json
import os
from argparse import Namespace
from importlib import import_module
from pathlib import Path
from typing import Any

from skewbench.commands.options import study_from
from skewbench.commands.progress import showing_progress, tell_findings
from skewbench.commands.terminal import say, show_ranking
from skewbench.deployments.session import prefect_session
from skewbench.tasks.folders import out_folder
from skewbench.tasks.records.run import Run
from skewbench.tasks.study import Study
from skewbench.tasks.workspace import Workspace

_MOST_LINES = 5


def main(options: Namespace) -> int:
    from prefect.exceptions import ObjectNotFound

    from skewbench.commands import dry_run
    from skewbench.flows.pipeline import StudyFailed, benchmark
    from skewbench.flows.progress import listener
    from skewbench.flows.watch import RunStopped

    study = study_from(options)
    out = out_folder(study.name, options.out, study.files)
    if options.dry_run:
        return dry_run.show(study, options)
    with (
        showing_progress() as display,
        prefect_session(options.workspace, meanwhile=lambda: _get_ready(study, options)),
    ):
        listener.set(display)
        try:
            summary = benchmark(
                study,
                options.workspace,
                out,
                options.data_dir,
                options.jobs,
                options.dask,
                options.fresh,
            )
        except StudyFailed as failed:
            summary = failed.summary
        except (RunStopped, ObjectNotFound) as stopped:
            why = stopped if isinstance(stopped, RunStopped) else "The run was deleted in Prefect."
            say(f"{why} Finished trials are kept.")
            return 1
    _conclude(summary, Workspace.open(options.workspace))
    return int(bool(summary.failures))


def check_inputs(study: Study, options: Namespace) -> None:
    """Find bad input now, and not when a run comes due."""
    tell_findings(_plan(study, options))


def _plan(study: Study, options: Namespace) -> Any:
    from skewbench.tasks.train.plan import make_plan, worker_count

    worker_count(options.jobs)
    return make_plan(study, Workspace.open(options.workspace), options.data_dir)


def _get_ready(study: Study, options: Namespace) -> None:
    """What can be done on one core while the server starts on another."""
    from skewbench.tasks.track.tracker import set_up_own_store

    if len(study.files) == len(study.datasets):
        _plan(study, options)  # nothing has to be fetched, so a slip need not wait for the server
    import_module("skewbench.flows")

    set_up_own_store(Workspace.open(options.workspace))


def _conclude(summary: Any, workspace: Workspace) -> None:
    from skewbench.tasks.compare.champions import model_lines
    from skewbench.tasks.report.failures import failure_total
    from skewbench.tasks.report.run_tables import changes_in_words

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
    from skewbench.tasks.compare.results import Comparison
    from skewbench.tasks.decide import wording

    for name, check in run.champion_checks.items():
        say(wording.champion_in_words(name, check), "red" * check.decayed)
    if len(run.datasets) == 1 and run.advice:
        (dataset,), (advice,) = run.datasets, run.advice.values()
        say("")
        for line in wording.advice_in_words(advice, dataset, Comparison.model_validate(comparison)):
            say(line)
        say(f"To score new rows: {wording.predict_command(dataset, Path(os.path.relpath(out)))}\n")
