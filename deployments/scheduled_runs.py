"""A schedule's runs in Prefect: how they ended, and what a runner that died left of them."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.actions import GlobalConcurrencyLimitUpdate
from prefect.client.schemas.filters import DeploymentFilter, FlowFilter, FlowRunFilter
from prefect.client.schemas.objects import TERMINAL_STATES, FlowRun, StateType
from prefect.client.schemas.sorting import FlowRunSort

from skewbench.flows import benchmark
from skewbench.flows.prefect_records import (
    OPEN,
    close_dead_flow_runs,
    close_flow_runs,
    open_and_unlocked,
)
from skewbench.tasks.errors import counted
from skewbench.tasks.workspace import Workspace

_LATEST = 20


def schedule_from(since: datetime, deployment: UUID) -> None:
    """Deploying deletes the runs to come. Prefect makes new ones seconds later, from then on."""
    due = {
        "deployment_id": {"any_": [deployment]},
        "expected_start_time": {"before_": datetime.now(UTC)},
    }
    kept = [run.expected_start_time for run in _latest(due) if run.auto_scheduled]
    start = max([since, *(each + timedelta(seconds=1) for each in kept if each)])
    with get_client(sync_client=True) as client:
        client.request(
            "POST",
            "/deployments/{id}/schedule",
            path_params={"id": deployment},
            json={"start_time": start.isoformat()},
        )


def _latest(criteria: dict[str, Any], **options: Any) -> list[FlowRun]:
    with get_client(sync_client=True) as client:
        return client.read_flow_runs(
            flow_run_filter=FlowRunFilter.model_validate(criteria),
            sort=FlowRunSort.EXPECTED_START_TIME_DESC,
            **options,
        )


class ScheduledRuns:
    def __init__(
        self, deployment: str, since: datetime, workspace: Workspace, tell: Callable[[str], None]
    ) -> None:
        self._workspace, self._deployment, self._tell = workspace, deployment, tell
        self._filters: dict[str, Any] = {
            "flow_filter": FlowFilter.model_validate({"name": {"any_": [benchmark.name]}}),
            "deployment_filter": DeploymentFilter.model_validate({"name": {"any_": [deployment]}}),
        }
        self._since = since
        self._told: set[UUID] = set()

    def recover(self) -> None:
        """For when no runner is serving it. Missed runs would all start at once, and collide."""
        self.close_abandoned()
        missed = 0
        with get_client(sync_client=True) as client:
            while late := self._missed():
                for run in late:
                    client.delete_flow_run(run.id)
                missed += len(late)
            for deployment in client.read_deployments(**self._filters):
                if (limit := deployment.global_concurrency_limit) and not self._due(OPEN):
                    freed = GlobalConcurrencyLimitUpdate(active_slots=0)
                    client.update_global_concurrency_limit(limit.name, freed)
        if missed:
            self._tell(f"Skipped {counted(missed, 'run')} that came due while nothing served it.")

    def close_abandoned(self) -> None:
        """With the runner gone, that is all of this workspace's, even those yet to begin."""
        close_flow_runs(run.id for run in open_and_unlocked(self._workspace, self._deployment))

    def tell_of_endings(self) -> None:
        latest = self._due(TERMINAL_STATES, _LATEST)
        ended = [run for run in latest if run.state and run.state.timestamp > self._since]
        for run in reversed([each for each in ended if each.id not in self._told]):
            assert run.state and run.expected_start_time
            due = f"{run.expected_start_time.astimezone():%Y-%m-%d %H:%M}"
            self._tell(f"The run due at {due}: {run.state.name}. {run.state.message or ''}".strip())
            close_dead_flow_runs(self._workspace)  # its tasks, or a run that still has the slot
        self._told = {run.id for run in ended}

    def _missed(self) -> list[FlowRun]:
        waiting = self._due([StateType.SCHEDULED], by=self._since)
        return [run for run in waiting if run.auto_scheduled]

    def _due(
        self, states: Any, limit: int | None = None, by: datetime | None = None
    ) -> list[FlowRun]:
        by_now = {"expected_start_time": {"before_": by or datetime.now(UTC)}}
        criteria = by_now | {"state": {"type": {"any_": list(states)}}}
        return _latest(criteria, limit=limit, **self._filters)
