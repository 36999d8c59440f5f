"""study -> ingest -> split -> train -> score -> compare -> decide -> report -> publish."""

from pathlib import Path

from prefect import flow, get_run_logger

from skewbench.flows.live_run import live_run
from skewbench.flows.parameters import forget_secrets, results_folder, run_name
from skewbench.flows.prefect_records import FLOW_NAME, wait_until_recorded
from skewbench.flows.training import training
from skewbench.tasks.compare.task import compare
from skewbench.tasks.decide.task import decide
from skewbench.tasks.errors import listing
from skewbench.tasks.ingest.task import ingest
from skewbench.tasks.pruning import prune
from skewbench.tasks.records.run import Summary
from skewbench.tasks.report.failures import failure_total
from skewbench.tasks.report.task import publish, report
from skewbench.tasks.score.task import score
from skewbench.tasks.split.task import split
from skewbench.tasks.stage import quoted
from skewbench.tasks.study import Study
from skewbench.tasks.study_file import load_study
from skewbench.tasks.train.plan import make_plan
from skewbench.tasks.workspace import DEFAULT_WORKSPACE, Workspace


class StudyFailed(RuntimeError):
    """Some fits failed. The report was written all the same."""

    def __init__(self, summary: Summary, message: str = "") -> None:
        super().__init__(f"{message} See {summary.report}.")
        self.summary = summary


@flow(name=FLOW_NAME, flow_run_name=run_name, persist_result=False)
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
    forget_secrets(study)
    store, folder = Workspace.open(workspace), results_folder(study, out)
    with live_run(study, store, jobs, dask) as live:
        plan = make_plan(study, store, data_dir, ingest, split)
        live.begin(plan, fresh)

        with training(plan.work, live, fresh) as trained:
            opened = live.tracking.log(live.run)
            for dataset, trainings in trained:
                live.add(
                    score(dataset, plan.splits[dataset.name], trainings, store, quoted(plan.study))
                )
                live.tracking.log(live.run, dataset)
            live.wait_for_mlflow(opened)  # the report links to its page
            run, standings = compare(quoted(live.run), store)
            run = decide(quoted(run), quoted(plan.work))

        report(quoted(run), quoted(standings), store)
        live.finish(run)
        live.wait_for_mlflow(live.tracking.log(live.run))
        summary = live.summarise(standings, folder).model_copy(
            update={"advice": run.advice, "champion_checks": run.champion_checks}
        )
        published = publish(quoted(live.run), quoted(summary), store, folder, return_state=True)
        summary = published.result()
        wait_until_recorded(published)
    if keep_runs and (trouble := prune(store, keep_runs).trouble):
        get_run_logger().warning("%s", trouble)
    if summary.failures:
        failed = (each.training.method for each in run.evaluations if each.training.failures)
        methods = listing(dict.fromkeys(failed))
        raise StudyFailed(summary, f"{failure_total(run)} They were fits of {methods}.")
    return summary
