from functools import partial

from skewbench.tasks.errors import TrackingFailed
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.run import Run
from skewbench.tasks.stage import stage
from skewbench.tasks.track.addresses import Page
from skewbench.tasks.track.scribe import by_scribe
from skewbench.tasks.track.steps import bring_up_to_date, end_parent
from skewbench.tasks.workspace import Workspace


@stage("track {what}", retries=2, retry_delay_seconds=[1, 4])
def track(what: str, run: Run, workspace: Workspace, dataset: Dataset | None) -> Page:
    try:
        return by_scribe(partial(bring_up_to_date, run, workspace, dataset))
    except ChildProcessError as died:
        raise TrackingFailed(f"MLflow could not be written to. {died}.") from None


@stage("track the stop")
def abandon(page: Page | None, status: str, workspace: Workspace) -> None:
    """End the parent at once. The next run logs the rest."""
    if page and not page.report_url:
        by_scribe(partial(end_parent, page, status, workspace))
