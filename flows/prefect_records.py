"""Making sure that Prefect's records of a run are whole, and closed."""

import time
from contextlib import suppress
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.client.schemas.objects import StateType
from prefect.exceptions import ObjectNotFound
from prefect.states import Crashed, State

from skewbench.tasks.records.run import RunHeading
from skewbench.tasks.workspace import Workspace

_OPEN = [StateType.PENDING, StateType.RUNNING, StateType.CANCELLING]
_IS_OPEN: dict = {"state": {"type": {"any_": _OPEN}}}
_RECORDING_SECONDS = 60


def close_dead_flow_runs(workspace: Workspace) -> None:
    """A run is dead if its record is here and nobody holds its lock.

    A run that has just let go of its lock is still reporting its end, so one that finished is
    spared for a minute.
    """
    dead = [UUID(run.id) for run in workspace.runs() if _is_dead(run, workspace)]
    if not dead:
        return
    state: State = Crashed(message="Its process ended without closing it.")
    is_open = FlowRunFilter.model_validate({"id": {"any_": dead}} | _IS_OPEN)
    with get_client(sync_client=True) as client:
        for flow_run in client.read_flow_runs(flow_run_filter=is_open):
            while task_runs := client.read_task_runs(
                flow_run_filter=FlowRunFilter.model_validate({"id": {"any_": [flow_run.id]}}),
                task_run_filter=TaskRunFilter.model_validate(_IS_OPEN),
            ):
                for task_run in task_runs:
                    client.set_task_run_state(task_run.id, state, force=True)
            client.set_flow_run_state(flow_run.id, state, force=True)


def _is_dead(run: RunHeading, workspace: Workspace) -> bool:
    return time.time() - (run.finished or 0) > 60 and not workspace.is_locked(run.id)


def wait_until_recorded(last_task: State) -> None:
    """Task runs reach the database late but in order, and the server may stop with the flow."""
    task_run, deadline = last_task.state_details.task_run_id, time.monotonic() + _RECORDING_SECONDS
    with get_client(sync_client=True) as client:
        while task_run and time.monotonic() < deadline:
            with suppress(ObjectNotFound):
                if client.read_task_run(task_run).state_type not in _OPEN:
                    return
            time.sleep(0.05)
