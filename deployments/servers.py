"""How a workspace's Prefect and MLflow servers are set up."""

import os

from platformdirs import user_cache_path

from skewbench.deployments import empty_database
from skewbench.deployments.shared_server import SharedServer
from skewbench.tasks.faults import begin_setting_up, check_database, end_setting_up
from skewbench.tasks.track.location import check_own_store, sqlite_url, tracking_uri
from skewbench.tasks.versions import installed
from skewbench.tasks.workspace import Workspace


class PrefectServer(SharedServer):
    title, health_path = "Prefect", "/api/health"
    command = (f"{__package__}.prefect_launcher", "server", "start")

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._database, self._is_new = self.folder / "prefect.db", False

    def check_database(self, *, whole: bool) -> None:
        remedy = (
            f"It holds only Prefect's history: stop skewbench, delete {self.folder}, "
            "and start again."
        )
        check_database(self._database, remedy, whole=whole)

    def prepare(self) -> dict[str, str]:
        begin_setting_up(self._database)
        if not any(self.folder.glob("prefect.db*")):  # a journal left behind would spoil the copy
            empty_database.copy_if_kept(self._database)
        self._is_new = not self._database.exists()
        settings = {
            "HOME": str(self.folder),
            "API_URL": f"{self.url}/api",
            "SERVER_UI_API_URL": "/api",
            "SERVER_UI_STATIC_DIRECTORY": self._folder_for_ui(),
            "SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
            # By default any web page that the user visits may call the API, and so run code.
            "SERVER_API_CORS_ALLOWED_ORIGINS": self.url,
            "SERVER_DATABASE_CONNECTION_URL": sqlite_url(self._database, "sqlite+aiosqlite"),
            # A lease kept in memory is lost with the server, and its slot is then never freed.
            "SERVER_CONCURRENCY_LEASE_STORAGE": "prefect.server.concurrency.lease_storage.filesystem",  # noqa: E501
            # It cancels a late run whose slot is held, which a crashed run's is for a moment.
            "SERVER_SERVICES_LATE_RUNS_AFTER_SECONDS": "PT2M",
            # Writing each event by itself costs more than a small trial does.
            "SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "200",
            "SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",  # less rounds to 0, and spins
            "SERVER_SERVICES_EVENT_PERSISTER_BATCH_SIZE": "200",
            "SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL": "0.5",
        }
        return {f"PREFECT_{name}": value for name, value in settings.items()}

    def once_answering(self) -> None:
        end_setting_up(self._database)
        if self._is_new:
            empty_database.keep(self._database)

    def _folder_for_ui(self) -> str:
        """Prefect copies its UI's 11 MB there, so workspaces share one if they can."""
        shared = user_cache_path("skewbench") / f"prefect-ui-{installed('prefect')}"
        return str(shared if os.access(shared.parent, os.W_OK) else self.folder / "ui")


class MlflowServer(SharedServer):
    title, health_path = "MLflow", "/health"
    command = ("mlflow", "server", "--workers", "1")

    def check_database(self, *, whole: bool) -> None:
        check_own_store(self.workspace, whole=whole)

    def prepare(self) -> dict[str, str]:
        # Through the environment, since anyone can read a command line, password and all.
        return {
            "MLFLOW_BACKEND_STORE_URI": tracking_uri(self.workspace),
            "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        }
