"""skewbench schedule"""

from argparse import Namespace
from pathlib import Path

from skewbench.commands.options import changes_the_study, study_from, study_source
from skewbench.commands.run import check_inputs
from skewbench.commands.terminal import say
from skewbench.deployments.schedule import cron_schedule, serve
from skewbench.deployments.session import prefect_session
from skewbench.tasks.folders import data_folder, out_folder
from skewbench.tasks.track.location import without_passwords


def main(options: Namespace) -> int:
    study, schedule = study_from(options), cron_schedule(options.cron, options.timezone)
    # By name where possible, so that each run reads the study file afresh.
    source = None if changes_the_study(options) else study_source(options)
    source = str(Path(source).resolve()) if source and Path(source).suffix else source
    folders = {
        "workspace": options.workspace,
        "out": out_folder(study.name, options.out, study.files),
        "data_dir": data_folder(options.data_dir),
    }
    parameters = {name: str(folder.resolve()) for name, folder in folders.items() if folder}
    settings = {"jobs": options.jobs, "dask": options.dask, "keep_runs": options.keep_runs}
    settings["study"] = source or study.model_dump(mode="json")
    with prefect_session(
        options.workspace, lasting=True, meanwhile=lambda: check_inputs(study, options)
    ) as api:
        say(f"Running {study.name} at {options.cron!r} ({schedule.timezone}). Stop with Ctrl-C.")
        say(f"Prefect: {without_passwords(api).removesuffix('/api')}")
        serve(study.name, schedule, parameters | settings, api)
    return 0
