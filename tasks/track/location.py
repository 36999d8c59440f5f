"""Where MLflow keeps its records, and how to say so without giving away a password."""

import os
import re
from pathlib import Path
from urllib.parse import quote

from skewbench.tasks.faults import check_database
from skewbench.tasks.records.base import digest
from skewbench.tasks.workspace import Workspace

OWN_STORE = "workspace"


def sqlite_url(file: Path, scheme: str = "sqlite") -> str:
    return f"{scheme}:///{quote(str(file))}"


def own_store(workspace: Workspace) -> str:
    return sqlite_url(workspace.mlflow_store)


def tracking_uri(workspace: Workspace) -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or own_store(workspace)


def tracker_id(workspace: Workspace) -> str:
    uri = tracking_uri(workspace)
    return OWN_STORE if uri == own_store(workspace) else digest(without_passwords(uri))


def check_own_store(workspace: Workspace, *, whole: bool) -> None:
    if tracker_id(workspace) == OWN_STORE:
        remedy = "Stop skewbench and move it away: the next run or `skewbench ui` rebuilds it."
        check_database(workspace.mlflow_store, remedy, whole=whole)


def without_passwords(text: str) -> str:
    text = re.sub(r"(?<=://)[^\s/:@]*(:\S*)?@", "", text)
    return re.sub(r"(?i)\b(password|pwd|token)=[^\s&;]+", r"\1=***", text)
