"""Both UIs of a workspace, up to date and linked to each other."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from skewbench.deployments.servers import MlflowServer
from skewbench.deployments.session import prefect_session
from skewbench.tasks.errors import InputError, TrackingFailed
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
    server, troubles = None if configured_mlflow_ui() else MlflowServer(workspace), list[str]()

    @contextmanager
    def unless_mlflow_fails() -> Iterator[None]:
        try:
            yield
        except (TrackingFailed, InputError) as error:
            troubles.append(str(error))

    def start_mlflow() -> None:
        from skewbench.tasks.track.steps import tracking

        meanwhile()
        with unless_mlflow_fails():
            with tracking(workspace) as tracker:  # which sets the store up before its server looks
                tracker.catch_up()
            if server:
                stack.enter_context(server.in_use(mlflow_port))

    with (
        ExitStack() as stack,
        prefect_session(workspace.root, port=prefect_port, meanwhile=start_mlflow) as api,
    ):
        from prefect.settings import PREFECT_UI_URL

        from skewbench.flows.prefect_records import close_dead_flow_runs, link_to_mlflow
        from skewbench.tasks.track.steps import tracking

        prefect = without_passwords(PREFECT_UI_URL.value() or api)
        close_dead_flow_runs(workspace)
        if not troubles:
            with unless_mlflow_fails(), tracking(workspace) as tracker:
                link_to_mlflow(tracker.link_to_prefect(prefect))
            if server:
                with unless_mlflow_fails():
                    server.wait()
        mlflow = f"{mlflow_ui(workspace)}/#/experiments?workflowType=machine_learning"
        yield Interfaces(api, f"{prefect}/runs", mlflow, " ".join(troubles) or None)
