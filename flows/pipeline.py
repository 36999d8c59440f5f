"""study -> ingest -> split -> train -> score -> compare -> report, with MLflow kept in step."""

from pathlib import Path

from prefect import flow
from prefect.runtime import flow_run

from skewbench.flows.live_run import Summary, live_run
from skewbench.flows.prefect_records import wait_until_recorded
from skewbench.flows.training import training
from skewbench.tasks.compare.task import compare
from skewbench.tasks.folders import out_folder
from skewbench.tasks.ingest.task import ingest
from skewbench.tasks.pruning import prune
from skewbench.tasks.report.task import report
from skewbench.tasks.score.task import score
from skewbench.tasks.split.task import split
from skewbench.tasks.stage import quoted
from skewbench.tasks.study import Study
from skewbench.tasks.study_file import load_study
from skewbench.tasks.track.task import track
from skewbench.tasks.train.plan import make_plan
from skewbench.tasks.workspace import DEFAULT_WORKSPACE, Workspace


class StudyFailed(RuntimeError):
    """Some fits failed. The report was written all the same."""

    def __init__(self, summary: Summary) -> None:
        super().__init__(f"{len(summary.failures)} methods had failures; see {summary.report}.")
        self.summary = summary


def _run_name() -> str:
    study = flow_run.parameters.get("study", "quick")
    name = Path(study).stem if isinstance(study, str) else dict(study).get("name", "study")
    return f"{name} {flow_run.scheduled_start_time:%Y-%m-%d %H:%M}"


@flow(name="benchmark", flow_run_name=_run_name, persist_result=False)
def benchmark(
    study: str | Study = "quick",
    workspace: Path = DEFAULT_WORKSPACE,
    out: Path | None = None,
    data_dir: Path | None = None,
    jobs: int | None = None,
    dask: str | None = None,
    fresh: bool = False,
    keep_runs: int | None = None,
) -> Summary:
    """Compare a study's methods on its data sets, and say whether the difference is real.

    Args:
        study: A built-in study's name, the path of a study file, or the study itself.
        workspace: The folder that keeps data, trials and the MLflow store.
        out: The folder for the report and models; by default results/<study>.
        data_dir: A folder to look in before downloading.
        jobs: How many fits to run at once; by default one for each core.
        dask: The address of a Dask scheduler to send the fits to.
        fresh: Compute every trial again, instead of reusing those that are unchanged.
        keep_runs: Afterwards, prune all but this many runs of each study.
    """
    study = load_study(study) if isinstance(study, str) else study
    store, folder = Workspace.open(workspace), out_folder(study.name, out, study.files)
    with live_run(study, store, jobs, dask) as live:
        plan = make_plan(study, store, data_dir, ingest, split)
        live.begin(plan)

        with training(plan.work, live, fresh) as trained:
            live.open_views()
            for dataset, trainings in trained:
                live.add(score(dataset, plan.splits[dataset.name], trainings, store))
                track(dataset.name, quoted(live.run), live.tracker)

        run, standings = compare(quoted(live.run), store)
        report(quoted(run), quoted(standings), store, folder)
        last_task = track("the report", quoted(live.finish(run)), live.tracker, return_state=True)
        summary = live.summarise(standings, folder)
        wait_until_recorded(last_task)
    if keep_runs:
        prune(store, keep_runs)
    if summary.failures:
        raise StudyFailed(summary)
    return summary
