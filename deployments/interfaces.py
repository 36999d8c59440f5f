"""Both UIs of a workspace, up to date and linked to each other."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from skewbench.deployments.servers import MlflowServer
from skewbench.deployments.session import prefect_session
from skewbench.tasks.errors import InputError
from skewbench.tasks.track.addresses import configured_mlflow_ui, mlflow_ui
from skewbench.tasks.track.location import without_passwords
from skewbench.tasks.workspace import Workspace


class Interfaces(NamedTuple):
    api: str  # Prefect's
    prefect: str
    mlflow: str
    trouble: str | None  # why MLflow is not up to date, or not up


@contextmanager
def interfaces(
    workspace: Workspace,
    prefect_port: int | None = None,
    mlflow_port: int | None = None,
    meanwhile: Callable[[], object] = lambda: None,
) -> Iterator[Interfaces]:
    with prefect_session(workspace.root, port=prefect_port, meanwhile=meanwhile) as api:
        from prefect.settings import PREFECT_UI_URL

        from skewbench.flows.prefect_records import close_dead_flow_runs, link_to_mlflow
        from skewbench.tasks.track.tracker import TrackingFailed, tracking

        prefect, trouble = without_passwords(PREFECT_UI_URL.value() or api), None
        close_dead_flow_runs(workspace)
        with ExitStack() as stack:
            try:
                with tracking(workspace):  # which sets the store up, before its server looks
                    pass
                if not configured_mlflow_ui():
                    stack.enter_context(MlflowServer(workspace).in_use(mlflow_port)).wait()
                with tracking(workspace) as tracker:
                    tracker.catch_up()
                    link_to_mlflow(tracker.link_to_prefect(prefect))
            except TrackingFailed as failed:
                trouble = str(failed)
            except InputError as error:
                if mlflow_port:
                    raise
                trouble = str(error)
            mlflow = f"{mlflow_ui(workspace)}/#/experiments?workflowType=machine_learning"
            yield Interfaces(api, f"{prefect}/runs", mlflow, trouble)
