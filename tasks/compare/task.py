from prefect import get_run_logger

from skewbench.tasks.compare.champions import crown
from skewbench.tasks.compare.history import changes_since, previous_run
from skewbench.tasks.compare.standings import Standings, standings
from skewbench.tasks.kept import kept_in
from skewbench.tasks.records.run import Run
from skewbench.tasks.stage import stage
from skewbench.tasks.workspace import Workspace


@stage("compare")
def compare(run: Run, workspace: Workspace) -> tuple[Run, Standings]:
    """The run, with what changed since the last and its champions; and its standings."""
    previous = previous_run(run, workspace)
    with kept_in(workspace.kept):
        found = standings(run)
        changes = changes_since(previous, run) if previous else None
    get_run_logger().info("%s", found.comparisons[run.study.metric].verdict)
    run = run.model_copy(update={"changes": changes})
    return crown(run, found.winners, previous, workspace), found
