"""skewbench run"""

import json
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from rich import progress
from rich.console import Console

from skewbench.commands.options import study_from
from skewbench.commands.terminal import say, show_ranking
from skewbench.deployments.session import prefect_session
from skewbench.tasks.folders import out_folder
from skewbench.tasks.study import Study
from skewbench.tasks.workspace import Workspace


def main(options: Namespace) -> int:
    study = study_from(options)
    out = out_folder(study.name, options.out, study.files)
    if options.dry_run:
        return import_module("skewbench.commands.dry_run").show(study, options)
    with (
        _progress_bar() as show_progress,
        prefect_session(options.workspace, meanwhile=lambda: _get_ready(study, options)),
    ):
        from skewbench.flows.pipeline import StudyFailed, benchmark
        from skewbench.flows.progress import listener

        listener.set(show_progress)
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
    _conclude(summary)
    return int(bool(summary.failures))


def check_inputs(study: Study, options: Namespace) -> None:
    """Find bad input before the flow begins. The flow then finds the tables already stored."""
    from skewbench.tasks.train.plan import make_plan, worker_count

    worker_count(options.jobs)
    plan = make_plan(study, Workspace.open(options.workspace), options.data_dir)
    for spec, dataset in zip(study.datasets, plan.datasets, strict=True):
        for finding in dataset.findings:
            if finding.is_notable and not spec.catalogue:
                say(f"{dataset.name}: {finding.message}")


def _get_ready(study: Study, options: Namespace) -> None:
    """What can be done on one core while the server starts on another."""
    check_inputs(study, options)
    import_module("skewbench.flows")
    from skewbench.tasks.track.tracker import Tracker

    Tracker(Workspace.open(options.workspace)).create_own_store()


@contextmanager
def _progress_bar() -> Iterator[Any]:
    console = Console(stderr=True)
    columns = "{task.description}", progress.BarColumn(), progress.MofNCompleteColumn()
    with progress.Progress(
        *columns,
        progress.TimeElapsedColumn(),
        console=console,
        refresh_per_second=2,
        redirect_stdout=console.is_terminal and Console().is_terminal,
    ) as bar:
        line = bar.add_task("Starting", total=None, visible=console.is_terminal)
        yield lambda done, total: bar.update(
            line, completed=done, total=total, description="Trials", visible=True
        )


def _conclude(summary: Any) -> None:
    from skewbench.tasks.report.run_tables import changes_in_words

    comparisons = json.loads(summary.report.with_name("comparison.json").read_bytes())
    show_ranking(comparisons[summary.metric])
    if summary.changes:
        say(changes_in_words(summary.changes))
    for problem in [*(f"Failed: {each}" for each in summary.failures), *summary.warnings]:
        say(problem, "red")
    say("Trials: " + ", ".join(f"{count:,} {kind}" for kind, count in summary.trials.items()) + ".")
    say(f"Report: {summary.report}")
