"""Pointing this process at a real Prefect server: the user's, or else the workspace's."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from http import HTTPStatus
from pathlib import Path
from urllib.request import getproxies

import httpx

from skewbench.deployments.servers import PrefectServer
from skewbench.tasks.errors import InputError
from skewbench.tasks.faults import check_room
from skewbench.tasks.track.addresses import HOST
from skewbench.tasks.track.location import without_passwords
from skewbench.tasks.workspace import DEFAULT_WORKSPACE, Workspace

_SENDING_SECONDS = 1.5


@contextmanager
def prefect_session(
    workspace: str | Path = DEFAULT_WORKSPACE,
    *,
    port: int | None = None,
    meanwhile: Callable[[], object] = lambda: None,
) -> Iterator[str]:
    """Flows called within this block are recorded. It yields the address of the API.

    Prefect's own stand-in for a server loses task runs. `meanwhile` is called while ours starts.
    """
    store, url = Workspace.open(workspace), configured_api()
    server = None if url else PrefectServer(store)
    _keep_loopback_from_proxies()
    with ExitStack() as stack:
        stack.enter_context(_naming_faults(store, server))
        if server:
            stack.enter_context(server.in_use(port))
        meanwhile()
        if server:
            server.wait()
            url = f"{server.url}/api"
        assert url is not None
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


def _keep_loopback_from_proxies() -> None:
    """Prefect's and MLflow's clients would ask a proxy even for this machine's own servers."""
    proxies = getproxies()
    exempt = [host for host in proxies.pop("no", "").split(",") if host]
    if proxies and exempt != ["*"]:
        hosts = ",".join(dict.fromkeys([*exempt, HOST, "localhost"]))
        os.environ.update(no_proxy=hosts, NO_PROXY=hosts)


@contextmanager
def _naming_faults(workspace: Workspace, server: PrefectServer | None) -> Iterator[None]:
    """Prefect tells of a full disk or a damaged database only as an error of its server."""
    try:
        yield
    except Exception as error:
        if workspace.root.exists():
            check_room(workspace.root, error)
        if isinstance(error, httpx.HTTPError):
            if server:
                server.check_database(whole=True)
            raise ConnectionError(_first_line(f"Prefect's server failed: {error}")) from error
        raise


@contextmanager
def _pointed_at(url: str) -> Iterator[None]:
    from prefect import get_client
    from prefect.settings import PREFECT_API_URL, PREFECT_UI_URL, temporary_settings

    is_configured = url == configured_api()
    updates: dict = (
        {} if is_configured else {PREFECT_API_URL: url, PREFECT_UI_URL: url.removesuffix("/api")}
    )
    with temporary_settings(updates):
        try:
            with get_client(sync_client=True) as client:
                client.hello()  # the health check answers without a password
        except (httpx.HTTPError, RuntimeError) as error:
            raise InputError(_why_unreachable(url, error)) from None
        yield


def _why_unreachable(url: str, error: Exception) -> str:
    status = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else None
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return _first_line(
            f"Prefect at {url} wants a password, or refused the one given. Set "
            "PREFECT_API_AUTH_STRING to its user:password, or PREFECT_API_KEY for Prefect Cloud."
        )
    return _first_line(f"Cannot reach Prefect at {url}: {error}")


def _first_line(text: str) -> str:
    return without_passwords(text).partition("\n")[0]


def _send_what_is_queued() -> None:
    """Prefect sends logs and events in the background, and the server may be about to stop."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    # In threads, since under a notebook's event loop these would only return coroutines.
    with ThreadPoolExecutor() as threads:
        for sender in (APILogWorker, EventsWorker):
            threads.submit(sender.drain_all, timeout=_SENDING_SECONDS)
