import os
import shutil
import signal
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import skewbench.tasks  # noqa: F401  (turns telemetry off before any test imports Prefect)
from skewbench.tasks.workspace import Workspace

# Tests must never write to a developer's own servers.
for name in ("PREFECT_API_URL", "MLFLOW_TRACKING_URI"):
    os.environ.pop(name, None)
os.environ["PREFECT_PROFILES_PATH"] = os.devnull + ".toml"
_cache = tempfile.TemporaryDirectory()
os.environ["XDG_CACHE_HOME"] = _cache.name
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# A shell's background job ignores Ctrl-C, and so would the commands that tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _away_from_the_checkout(tmp_path, monkeypatch):
    """MLflow leaves a store in the working folder of whoever loads a model."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def workspace(tmp_path):
    return Workspace.open(tmp_path / "workspace")


@pytest.fixture(scope="session")
def data_dir():
    if not (folder := os.environ.get("SKEWBENCH_DATA_DIR")):
        pytest.skip("SKEWBENCH_DATA_DIR is not set")
    return Path(folder)


@pytest.fixture(scope="module")
def prefect_api(tmp_path_factory):
    """A real Prefect server, which flows in this module's tests use."""
    from skewbench.deployments.session import prefect_session

    with prefect_session(tmp_path_factory.mktemp("server")) as url:
        yield url


@pytest.fixture(autouse=True)
def no_command_outlives_its_test():
    from live import started

    yield
    while started:
        with suppress(psutil.NoSuchProcess):
            started.pop().kill()


@pytest.fixture
def page():
    """A browser's, which can reach only this machine."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        page = playwright.chromium.launch(executable_path=chromium, args=[offline]).new_page()
        page.set_default_timeout(90_000)
        yield page
