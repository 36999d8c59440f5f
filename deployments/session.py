"""Pointing this process at a real Prefect server: the user's, or else the workspace's."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from skewbench.deployments.servers import prefect_server
from skewbench.tasks.errors import InputError
from skewbench.tasks.track.addresses import address_of, advertised
from skewbench.tasks.track.location import without_passwords
from skewbench.tasks.workspace import DEFAULT_WORKSPACE, Workspace

_SENDING_SECONDS = 1.5


@contextmanager
def prefect_session(
    workspace: str | Path = DEFAULT_WORKSPACE,
    *,
    lasting: bool = False,
    meanwhile: Callable[[], object] = lambda: None,
) -> Iterator[str]:
    """Flows called within this block are recorded. It yields the address of the API.

    Prefect's own stand-in for a server loses task runs. `meanwhile` is called while ours starts.
    """
    store = Workspace.open(workspace)
    with ExitStack() as stack:
        url, server = configured_api(), None
        if url is None and (running := address_of(store, "prefect")):
            url = f"{running}/api"
        if url is None:
            server = stack.enter_context(prefect_server(store, lasting))
            url = f"{server.url}/api"
        meanwhile()
        if server:
            server.wait()
            if lasting:
                stack.enter_context(advertised(store, "prefect", server.url))
        stack.enter_context(_pointed_at(url))
        if server:
            stack.callback(_send_what_is_queued)
        yield url


def configured_api() -> str | None:
    """The user's server. Importing Prefect takes a second, so only if a setting may name one."""
    home = Path(os.environ.get("PREFECT_HOME", "~/.prefect")).expanduser()
    profiles = Path(os.environ.get("PREFECT_PROFILES_PATH", home / "profiles.toml"))
    files = [profiles, Path("prefect.toml"), Path("pyproject.toml"), Path(".env")]
    texts = (file.read_bytes().lower() for file in files if file.is_file())
    if not (os.environ.get("PREFECT_API_URL") or any(b"url" in t and b"api" in t for t in texts)):
        return None
    from prefect.settings import Settings

    return Settings().api.url or None


@contextmanager
def _pointed_at(url: str) -> Iterator[None]:
    from prefect import get_client
    from prefect.settings import PREFECT_API_URL, PREFECT_UI_URL, temporary_settings

    is_configured = url == configured_api()
    updates: dict = (
        {} if is_configured else {PREFECT_API_URL: url, PREFECT_UI_URL: url.removesuffix("/api")}
    )
    with temporary_settings(updates):
        with get_client(sync_client=True) as client:
            if error := client.api_healthcheck():
                raise InputError(without_passwords(f"Cannot reach Prefect at {url}: {error}"))
        yield


def _send_what_is_queued() -> None:
    """Prefect sends logs and events in the background, and the server is about to stop."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    # In threads, since under a notebook's event loop these would only return coroutines.
    with ThreadPoolExecutor() as threads:
        for sender in (APILogWorker, EventsWorker):
            threads.submit(sender.drain_all, timeout=_SENDING_SECONDS)
