from prefect import get_run_logger

from skewbench.tasks.records.run import Run
from skewbench.tasks.stage import stage
from skewbench.tasks.track.tracker import Tracker


@stage("track {what}")
def track(what: str, run: Run, tracker: Tracker) -> None:
    """Log the evaluations that MLflow lacks; and for a finished run, its report and champions."""
    (tracker.close if run.finished else tracker.log)(run)
    if tracker.trouble:
        get_run_logger().warning("%s", tracker.trouble)
