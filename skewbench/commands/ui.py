"""skewbench ui"""

import time
from argparse import Namespace
from contextlib import ExitStack, suppress

from skewbench.commands.terminal import say
from skewbench.deployments.servers import mlflow_server
from skewbench.deployments.session import prefect_session
from skewbench.tasks.track.addresses import advertised, mlflow_ui
from skewbench.tasks.track.location import without_passwords
from skewbench.tasks.workspace import Workspace


def main(options: Namespace) -> int:
    workspace = Workspace.open(options.workspace)
    with ExitStack() as stack, suppress(KeyboardInterrupt):

        def start_mlflow() -> None:
            from skewbench.tasks.track.tracker import Tracker

            if mlflow_ui(workspace) is None:
                Tracker(workspace).catch_up()
                server = stack.enter_context(mlflow_server(workspace))
                server.wait()
                stack.enter_context(advertised(workspace, "mlflow", server.url))

        api = stack.enter_context(
            prefect_session(workspace.root, lasting=True, meanwhile=start_mlflow)
        )
        say(f"Prefect: {without_passwords(api).removesuffix('/api')}/runs")
        say(f"MLflow: {mlflow_ui(workspace)}/#/experiments?workflowType=machine_learning")
        say("Stop with Ctrl-C.")
        while True:
            time.sleep(60)
    return 0
