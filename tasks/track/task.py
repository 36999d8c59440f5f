from concurrent.futures import CancelledError
from functools import partial
from typing import cast

from prefect.states import Cancelled

from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.run import Run
from skewbench.tasks.stage import stage
from skewbench.tasks.track.scribe import Scribe
from skewbench.tasks.track.tracker import bring_up_to_date, tracking
from skewbench.tasks.track.view import Page
from skewbench.tasks.workspace import Workspace


@stage("track {what}", retries=2, retry_delay_seconds=[1, 4])
def track(
    what: str, run: Run, workspace: Workspace, dataset: Dataset | None, scribe: Scribe
) -> Page:
    n_children = len(run.datasets) * len(run.study.methods)
    try:
        return scribe.run(partial(bring_up_to_date, run, workspace, dataset), n_children)
    except CancelledError:
        return cast(Page, Cancelled(message="The run stopped."))  # which Prefect raises


@stage("track the stop")
def abandon(page: Page | None, status: str, workspace: Workspace) -> None:
    """End the parent at once. The next run logs the rest."""
    if page and not page.report_url:
        with tracking(workspace) as tracker:
            tracker.client.set_terminated(page.run, status)
