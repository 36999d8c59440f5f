from prefect import get_run_logger
from prefect.events import emit_event

from skewbench.tasks.compare.champions import crown
from skewbench.tasks.compare.history import changes_since, previous_run
from skewbench.tasks.compare.standings import Standings, standings
from skewbench.tasks.records.run import Run
from skewbench.tasks.stage import stage
from skewbench.tasks.workspace import Workspace

REGRESSION_EVENT = "skewbench.regression"


@stage("compare")
def compare(run: Run, workspace: Workspace) -> tuple[Run, Standings]:
    """The run, with what changed since the last and its champions; and its standings."""
    found = standings(run)
    get_run_logger().info("%s", found.comparisons[run.study.metric].verdict)
    previous = previous_run(run, workspace)
    changes = changes_since(previous, run) if previous else None
    if changes and any(move.is_regression for move in changes.moves):
        emit_event(
            REGRESSION_EVENT,
            {"prefect.resource.id": f"skewbench.study.{run.study.name}"},
            payload=changes.model_dump(mode="json"),
        )
    run = run.model_copy(update={"changes": changes})
    return crown(run, found.winners, previous, workspace), found
