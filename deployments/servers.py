"""Prefect and MLflow servers for a workspace, on loopback."""

import os
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import httpx

from skewbench.deployments import empty_database
from skewbench.tasks.errors import InputError
from skewbench.tasks.processes import SupervisedProcess
from skewbench.tasks.track.location import sqlite_url, tracking_uri, without_passwords
from skewbench.tasks.workspace import Workspace

_HOST = "127.0.0.1"
_START_SECONDS = 180
_LASTING_SERVICES = ["SCHEDULER", "LATE_RUNS", "FOREMAN", "PAUSE_EXPIRATIONS", "REPOSSESSOR"]
_LASTING_SERVICES += ["CANCELLATION_CLEANUP", "CLEANUP_RECONCILER", "TRIGGERS"]


class Server:
    def __init__(self, workspace: Workspace, name: str, health_path: str) -> None:
        with socket.create_server((_HOST, 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url, self._name = f"http://{_HOST}:{self.port}", name
        self._health_path, self.folder = health_path, workspace.root / name.lower()
        # Two servers must not set up one database at the same time.
        self._starting = workspace.lock(name.lower())

    @contextmanager
    def running(self, arguments: list[str], environment: dict[str, str]) -> Iterator["Server"]:
        """Started, but not yet answering: other work can go on until `wait`."""
        self.folder.mkdir(exist_ok=True)
        self._log = self.folder / "server.log"
        self._starting.acquire()
        self._before_start()
        with self._log.open("w") as log:
            self._child = SupervisedProcess(
                [sys.executable, "-P", "-m", *arguments, "--host", _HOST, "--port", str(self.port)],
                env=environment,
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )
        try:
            yield self
        finally:
            self._child.stop(grace_seconds=0.5)
            self._starting.release(force=True)

    def wait(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        with httpx.Client(trust_env=False) as client:
            while self.is_alive and time.monotonic() < deadline:
                with suppress(httpx.TransportError):
                    if client.get(self.url + self._health_path).is_success:
                        self._once_answering()
                        return self._starting.release(force=True)
                time.sleep(0.1)
        raise self.failure("did not start")

    def _before_start(self) -> None:
        pass

    def _once_answering(self) -> None:
        pass

    @property
    def is_alive(self) -> bool:
        return self._child.process.poll() is None

    def failure(self, what: str) -> InputError:
        last = without_passwords(self._log.read_text().strip().rpartition("\n")[2])
        return InputError(f"The {self._name} server {what}; see {self._log}. {last}")


class _PrefectServer(Server):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Prefect", "/api/health")
        self.database = self.folder / "prefect.db"

    def _before_start(self) -> None:
        if not any(self.folder.glob("prefect.db*")):  # a journal left behind would spoil the copy
            empty_database.copy_if_kept(self.database)
        self._is_new = not self.database.exists()

    def _once_answering(self) -> None:
        if self._is_new:
            empty_database.keep(self.database)


@contextmanager
def prefect_server(workspace: Workspace, lasting: bool) -> Iterator[Server]:
    """A lasting one has the UI and runs schedules and automations; the other serves one run."""
    server = _PrefectServer(workspace)
    settings = {
        "HOME": str(server.folder),
        "API_URL": f"{server.url}/api",
        "SERVER_UI_API_URL": "/api",
        "SERVER_UI_ENABLED": str(lasting),
        "SERVER_UI_STATIC_DIRECTORY": str(server.folder / "ui"),
        "SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        # By default any web page that the user visits may call the API, and so run code.
        "SERVER_API_CORS_ALLOWED_ORIGINS": server.url,
        "SERVER_DATABASE_CONNECTION_URL": sqlite_url(server.database, "sqlite+aiosqlite"),
        "SERVER_REGISTER_BLOCKS_ON_START": str(lasting),
        # Writing each event by itself costs more than a small trial does.
        "SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "200",
        "SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",  # less rounds to 0, and spins
        "SERVER_SERVICES_EVENT_PERSISTER_BATCH_SIZE": "200",
        "SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL": "0.5",
        **{f"SERVER_SERVICES_{name}_ENABLED": str(lasting) for name in _LASTING_SERVICES},
    }
    environment = os.environ | {f"PREFECT_{name}": value for name, value in settings.items()}
    with server.running([f"{__package__}.prefect_launcher", "server", "start"], environment):
        yield server


@contextmanager
def mlflow_server(workspace: Workspace) -> Iterator[Server]:
    # Through the environment, since anyone can read a command line, password and all.
    settings = {
        "MLFLOW_BACKEND_STORE_URI": tracking_uri(workspace),
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    server = Server(workspace, "MLflow", "/health")
    with server.running(["mlflow", "server", "--workers", "1"], os.environ | settings):
        yield server
