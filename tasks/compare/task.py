from prefect import get_run_logger

from skewbench.tasks.compare.champions import crown
from skewbench.tasks.compare.history import changes_since, previous_run
from skewbench.tasks.compare.standings import Standings, standings
from skewbench.tasks.records.run import Run
from skewbench.tasks.stage import stage
from skewbench.tasks.workspace import Workspace


@stage("compare")
def compare(run: Run, workspace: Workspace) -> tuple[Run, Standings]:
    """The run, with what changed since the last and its champions; and its standings."""
    found = standings(run)
    get_run_logger().info("%s", found.comparisons[run.study.metric].verdict)
    previous = previous_run(run, workspace)
    changes = changes_since(previous, run) if previous else None
    run = run.model_copy(update={"changes": changes})
    return crown(run, found.winners, previous, workspace), found
