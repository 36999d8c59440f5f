"""skewbench ui"""

import time
from argparse import Namespace
from contextlib import suppress
from importlib import import_module

from skewbench.commands.terminal import say
from skewbench.deployments.interfaces import interfaces
from skewbench.tasks.errors import InputError
from skewbench.tasks.track.addresses import configured_mlflow_ui
from skewbench.tasks.workspace import Workspace


def main(options: Namespace) -> int:
    workspace = Workspace.open(options.workspace)
    ports = options.prefect_port, options.mlflow_port
    with (
        suppress(KeyboardInterrupt),
        interfaces(workspace, *ports, meanwhile=lambda: import_module("skewbench.flows")) as both,
    ):
        if both.trouble and not configured_mlflow_ui():
            raise InputError(both.trouble)
        say(f"Prefect: {both.prefect}")
        say(f"MLflow: {both.trouble or both.mlflow}")
        say("Stop with Ctrl-C.")
        while True:
            time.sleep(60)
    return 0
