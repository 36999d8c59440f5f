"""Making sure that Prefect's records of a run are whole, closed, and linked to MLflow's."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.actions import ArtifactCreate, ArtifactUpdate
from prefect.client.schemas.filters import (
    ArtifactFilter,
    DeploymentFilter,
    FlowFilter,
    FlowRunFilter,
    TaskRunFilter,
)
from prefect.client.schemas.objects import FlowRun, StateType
from prefect.exceptions import ObjectNotFound
from prefect.settings import PREFECT_API_URL
from prefect.states import Crashed, State

from skewbench.tasks.records.run import RunHeading
from skewbench.tasks.track.addresses import Page, address_of
from skewbench.tasks.workspace import Workspace

FLOW_NAME = "benchmark"
OPEN = [StateType.PENDING, StateType.RUNNING, StateType.CANCELLING]
_IS_OPEN: dict = {"state": {"type": {"any_": OPEN}}}
_SECONDS_TO_BEGIN_A_RECORD = 20
_RUNS_IN_A_QUERY = 40  # so that their artifacts fit in one page of Prefect's answer


def close_dead_flow_runs(workspace: Workspace) -> None:
    """A run is dead if its record is here and nobody holds its lock.

    A run that has just let go of its lock is still reporting its end, so one that ended is
    spared for a minute.
    """
    recorded = [UUID(run.id) for run in workspace.runs() if _is_dead(run, workspace)]
    close_flow_runs(recorded + _killed_before_recording(workspace))


def _killed_before_recording(workspace: Workspace) -> list[UUID]:
    """Only on the workspace's own server: on a team's, someone else's run could look the same."""
    if PREFECT_API_URL.value() != f"{address_of(workspace, 'prefect')}/api":
        return []
    return [
        run.id
        for run in open_and_unlocked(workspace)
        if run.state and (run.state.is_running() or not run.deployment_id)  # else it is starting
        if time.time() - run.state.timestamp.timestamp() > _SECONDS_TO_BEGIN_A_RECORD
        if not workspace.run(str(run.id)).exists()
    ]


def open_and_unlocked(workspace: Workspace, deployment: str | None = None) -> list[FlowRun]:
    """The workspace's flow runs that Prefect has as open, and whose lock nobody holds."""
    named = deployment and DeploymentFilter.model_validate({"name": {"any_": [deployment]}})
    with get_client(sync_client=True) as client:
        open_runs = client.read_flow_runs(
            flow_filter=FlowFilter.model_validate({"name": {"any_": [FLOW_NAME]}}),
            flow_run_filter=FlowRunFilter.model_validate(_IS_OPEN),
            deployment_filter=named or None,
        )
    return [
        run
        for run in open_runs
        if Path(run.parameters.get("workspace", "")).resolve() == workspace.root
        if not workspace.is_locked(str(run.id))
    ]


def _is_dead(run: RunHeading, workspace: Workspace) -> bool:
    return time.time() - (run.finished or run.stopped or 0) > 60 and not workspace.is_locked(run.id)


def close_flow_runs(ids: Iterable[UUID]) -> None:
    if not (dead := list(ids)):
        return
    state: State = Crashed(message="Its process ended without closing it.")
    close_task_runs(dead, state)
    is_open = FlowRunFilter.model_validate({"id": {"any_": dead}} | _IS_OPEN)
    with get_client(sync_client=True) as client:
        for flow_run in client.read_flow_runs(flow_run_filter=is_open):
            client.set_flow_run_state(flow_run.id, state, force=True)


def close_task_runs(flow_runs: list[UUID], state: State) -> None:
    is_open = TaskRunFilter.model_validate({"flow_run_id": {"any_": flow_runs}} | _IS_OPEN)
    with get_client(sync_client=True) as client:
        while task_runs := client.read_task_runs(task_run_filter=is_open):
            for task_run in task_runs:
                client.set_task_run_state(task_run.id, state, force=True)


def wait_until_recorded(last_task: State, seconds: float = 60) -> None:
    """Task runs reach the database late but in order, and the server may stop with the flow."""
    task_run, deadline = last_task.state_details.task_run_id, time.monotonic() + seconds
    with get_client(sync_client=True) as client:
        while task_run and time.monotonic() < deadline:
            with suppress(ObjectNotFound):
                if client.read_task_run(task_run).state_type not in OPEN:
                    return
            time.sleep(0.05)


def link_to_mlflow(pages: dict[str, Page]) -> None:
    """Give each flow run, by its id, links to its page and its report; or mend those it has."""
    ids = list(pages)
    with get_client(sync_client=True) as client:
        for start in range(0, len(ids), _RUNS_IN_A_QUERY):
            these = {"any_": ids[start : start + _RUNS_IN_A_QUERY]}
            artifacts = client.read_artifacts(
                artifact_filter=ArtifactFilter.model_validate({"flow_run_id": these})
            )
            found = {(a.flow_run_id, str(a.data).partition("(")[0]): a for a in artifacts}
            known = FlowRunFilter.model_validate({"id": these})
            for run in client.read_flow_runs(flow_run_filter=known):
                for key, text, link in _links(pages[str(run.id)]):
                    fields: dict[str, Any] = {"data": f"[{text}]({link})", "description": text}
                    if (artifact := found.get((run.id, f"[{text}]"))) is None:
                        fields |= {"key": key, "type": "markdown", "flow_run_id": run.id}
                        client.create_artifact(ArtifactCreate(**fields))
                    elif artifact.data != fields["data"]:
                        client.update_artifact(artifact.id, ArtifactUpdate(**fields))


def _links(page: Page) -> Iterator[tuple[str, str, str]]:
    yield "mlflow", "This run in MLflow", page.url
    if page.report_url:
        yield "report", "This run's report", page.report_url
