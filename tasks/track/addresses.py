"""Where the workspace's own servers are listening, while they are."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from skewbench.tasks.track.location import without_passwords
from skewbench.tasks.workspace import Workspace, write_atomically


@contextmanager
def advertised(workspace: Workspace, server: str, url: str) -> Iterator[None]:
    """The lock, not the file, says that the server is up, so a crash leaves nothing stale."""
    write_atomically(workspace.root / "locks" / f"{server}.url", url.encode())
    with workspace.lock(f"{server}-is-up"):
        yield


def address_of(workspace: Workspace, server: str) -> str | None:
    if not workspace.is_locked(f"{server}-is-up"):
        return None
    return (workspace.root / "locks" / f"{server}.url").read_text()


def mlflow_ui(workspace: Workspace) -> str | None:
    configured = os.environ.get("MLFLOW_TRACKING_URI", "")
    if configured.startswith("http"):
        return without_passwords(configured).rstrip("/")
    return address_of(workspace, "mlflow")
