"""Where the workspace's own servers listen. They keep their ports, so that links last."""

import json
import os
import random
import socket
from contextlib import suppress
from typing import NamedTuple

from skewbench.tasks.track.location import without_passwords
from skewbench.tasks.workspace import Workspace, write_atomically

HOST = "127.0.0.1"
_PORTS = range(20_000, 32_000)  # below those that the system lends to outgoing connections


class Page(NamedTuple):
    """A parent run in MLflow's UI."""

    run: str
    url: str
    report_url: str | None


def is_free(port: int) -> bool:
    with suppress(OSError, OverflowError), socket.create_server((HOST, port)):
        return True
    return False


def free_port() -> int:
    return next(filter(is_free, random.SystemRandom().sample(_PORTS, 1000)))


def port_of(workspace: Workspace, server: str, move_to: int | None = None) -> int:
    file, ports = workspace.root / "ports.json", {}
    with workspace.lock("ports"):
        with suppress(OSError, ValueError):
            ports = json.loads(file.read_bytes())
        if move_to or server not in ports:
            ports[server] = move_to or free_port()
            write_atomically(file, json.dumps(ports).encode())
    return int(ports[server])


def address_of(workspace: Workspace, server: str) -> str:
    """Where it is, or will be once it is started."""
    return f"http://{HOST}:{port_of(workspace, server)}"


def configured_mlflow_ui() -> str | None:
    configured = os.environ.get("MLFLOW_TRACKING_URI", "")
    return without_passwords(configured).rstrip("/") if configured.startswith("http") else None


def mlflow_ui(workspace: Workspace) -> str:
    return configured_mlflow_ui() or address_of(workspace, "mlflow")
