"""What is asked of the tracker. Only the process that takes a step imports MLflow."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from skewbench.tasks.errors import InputError, TrackingFailed
from skewbench.tasks.faults import check_room
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.run import Run
from skewbench.tasks.track.addresses import Page
from skewbench.tasks.track.location import (
    OWN_STORE,
    check_own_store,
    tracker_id,
    without_passwords,
)
from skewbench.tasks.workspace import Workspace

if TYPE_CHECKING:
    from skewbench.tasks.track.tracker import Tracker


@contextmanager
def tracking(workspace: Workspace) -> Iterator[Tracker]:
    from skewbench.tasks.track.tracker import Tracker

    try:
        yield Tracker(workspace)
    except Exception as error:
        cause = without_passwords(str(error)).partition("\n")[0][:300]
        try:
            check_room(workspace.root, error)
            check_own_store(workspace, whole=True)
        except (InputError, OSError) as fault:
            cause = str(fault)
        raise TrackingFailed(f"MLflow could not be written to. {cause.rstrip('.')}.") from None


def set_up(workspace: Workspace) -> None:
    """The workspace's own store, ahead of need. Any fault is met again then."""
    if tracker_id(workspace) == OWN_STORE:
        with suppress(TrackingFailed), tracking(workspace):
            pass


def bring_up_to_date(run: Run, workspace: Workspace, dataset: Dataset | None) -> Page:
    """Log a data set's methods, or a finished run whole; and at a run's start, any earlier ones."""
    with tracking(workspace) as tracker:
        if not run.evaluations:
            tracker.catch_up()
        return tracker.complete(run) if run.finished else tracker.log(run, dataset)


def end_parent(page: Page, status: str, workspace: Workspace) -> None:
    with tracking(workspace) as tracker:
        tracker.client.set_terminated(page.run, status)
