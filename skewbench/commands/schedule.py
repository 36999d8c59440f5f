"""skewbench schedule"""

from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from skewbench.commands.options import changes_the_study, study_from, study_source
from skewbench.commands.run import check_inputs
from skewbench.commands.terminal import say
from skewbench.deployments.interfaces import interfaces
from skewbench.deployments.schedule import Schedule, checked_timezone, serve, served_alone
from skewbench.tasks.folders import data_folder, out_folder
from skewbench.tasks.workspace import Workspace


def main(options: Namespace) -> int:
    study, timezone = study_from(options), checked_timezone(options.cron, options.timezone)
    workspace = Workspace.open(options.workspace)
    # By name where possible, so that each run reads the study file afresh.
    source = None if changes_the_study(options) else study_source(options)
    source = str(Path(source).resolve()) if source and Path(source).suffix else source
    folders = {
        "workspace": workspace.root,
        "out": out_folder(study.name, options.out, study.files),
        "data_dir": data_folder(options.data_dir),
    }
    parameters = {name: str(folder.resolve()) for name, folder in folders.items() if folder}
    settings = {"jobs": options.jobs, "dask": options.dask, "keep_runs": options.keep_runs}
    settings["study"] = source or study.model_dump(mode="json")
    schedule = Schedule(
        study=study.name, cron=options.cron, timezone=timezone, parameters=parameters | settings
    )
    with (
        suppress(KeyboardInterrupt),
        served_alone(schedule, workspace),
        interfaces(workspace, meanwhile=lambda: check_inputs(study, options)) as both,
    ):
        say(f"Running {study.name} at {options.cron!r} ({timezone}). Stop with Ctrl-C.")
        say(f"Prefect: {both.prefect}")
        say(f"MLflow: {both.trouble or both.mlflow}")
        serve(schedule, workspace, both.api, say)
    return 0
