"""skewbench run

Prefect's server takes seconds to start, so it starts first, and most imports wait until then.
"""

from argparse import Namespace
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from skewbench.commands.options import study_from
from skewbench.commands.progress import Display, showing_progress, tell_findings
from skewbench.commands.terminal import say
from skewbench.deployments.session import prefect_session
from skewbench.tasks.folders import out_folder
from skewbench.tasks.ingest.catalogue import look_up
from skewbench.tasks.processes import importing
from skewbench.tasks.records.run import Summary
from skewbench.tasks.study import Study
from skewbench.tasks.track import scribe
from skewbench.tasks.workspace import Workspace

if TYPE_CHECKING:
    from skewbench.tasks.train.plan import Plan


def main(options: Namespace) -> int:
    study = study_from(options)
    out = out_folder(study.name, options.out, study.files)
    if options.dry_run:
        from skewbench.commands import dry_run

        return dry_run.show(study, options)
    with (
        showing_progress() as display,
        ExitStack() as processes,
        prefect_session(options.workspace, meanwhile=lambda: _get_ready(study, options, processes)),
    ):
        summary = _run(study, out, options, display)
    if summary is None:
        return 1
    from skewbench.commands.conclusion import conclude

    conclude(summary, Workspace.open(options.workspace))
    return int(bool(summary.failures))


def check_inputs(study: Study, options: Namespace) -> None:
    """Find bad input now, and not when a run comes due."""
    tell_findings(_plan(study, options))


def _plan(study: Study, options: Namespace) -> Plan:
    from skewbench.tasks.train.plan import make_plan, worker_count

    worker_count(options.jobs)
    return make_plan(study, Workspace.open(options.workspace), options.data_dir)


def _get_ready(study: Study, options: Namespace, processes: ExitStack) -> None:
    """What can be done on other cores while the server starts on one."""
    with importing():
        from skewbench.tasks.train.head_start import head_start

    workspace = Workspace.open(options.workspace)
    if _needs_no_download(study):
        plan = _plan(study, options)  # so a slip need not wait for the server either
        if not options.dask:
            processes.enter_context(head_start(plan, workspace, options.jobs, options.fresh))
    processes.enter_context(scribe.own_process(workspace))
    with importing():
        import_module("skewbench.flows")


def _needs_no_download(study: Study) -> bool:
    """A download belongs in the flow, which tries it again and records it."""
    places = (look_up(s.catalogue, study.suite) if s.catalogue else s for s in study.datasets)
    return all(each.bundled or not (each.url or each.openml) for each in places)


def _run(study: Study, out: Path, options: Namespace, display: Display) -> Summary | None:
    """None if it was stopped in Prefect."""
    from prefect.exceptions import ObjectNotFound

    from skewbench.flows.pipeline import StudyFailed, benchmark
    from skewbench.flows.progress import listener
    from skewbench.flows.watch import RunStopped

    listener.set(display)
    settings = options.data_dir, options.jobs, options.dask, options.fresh
    try:
        return benchmark(study, options.workspace, out, *settings)
    except StudyFailed as failed:
        return failed.summary
    except (RunStopped, ObjectNotFound) as stopped:
        why = stopped if isinstance(stopped, RunStopped) else "The run was deleted in Prefect."
        say(f"{why} Finished trials are kept.")
        return None
