from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.run import Run
from skewbench.tasks.stage import stage
from skewbench.tasks.track.tracker import tracking
from skewbench.tasks.track.view import Page
from skewbench.tasks.workspace import Workspace


@stage("track {what}", retries=2, retry_delay_seconds=[1, 4])
def track(what: str, run: Run, workspace: Workspace, dataset: Dataset | None) -> Page:
    """Log a data set's methods, or a finished run whole; and at a run's start, any earlier ones."""
    with tracking(workspace) as tracker:
        if not run.evaluations:
            tracker.catch_up()
        return tracker.complete(run) if run.finished else tracker.log(run, dataset)


@stage("track the stop")
def abandon(page: Page | None, status: str, workspace: Workspace) -> None:
    """End the parent at once. The next run logs the rest."""
    if page and not page.report_url:
        with tracking(workspace) as tracker:
            tracker.client.set_terminated(page.run, status)
