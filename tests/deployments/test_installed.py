"""The wheel, installed elsewhere: a study, a schedule and a work pool."""

import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import venv
from contextlib import contextmanager
from pathlib import Path

import pytest

from helpers import claims, wait_for
from skewbench.tasks.processes import SupervisedProcess

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
STUDY = 'datasets = ["claims.csv"]\nmethods = ["logistic", "samme"]\n[splitting]\nrepeats = 2\n'


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """An environment with the wheel, which borrows only the dependencies from this one."""
    folder = tmp_path_factory.mktemp("installed")
    junk = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__", "results")
    source = shutil.copytree(ROOT, folder / "source", symlinks=True, ignore=junk)
    venv.create(folder / "env")
    python = folder / "env" / "bin" / "python"
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "build", "--wheel", source, "--out-dir", folder], check=True)
    wheel = next(folder.glob("*.whl"))
    subprocess.run([*uv, "pip", "install", "--no-deps", "--python", python, wheel], check=True)
    packages = next(folder.glob("env/lib/*/site-packages"))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return python


@pytest.fixture
def folder(tmp_path):
    claims().to_csv(tmp_path / "claims.csv", index=False)
    (tmp_path / "weekly.toml").write_text(STUDY)
    (tmp_path / "tasks.py").write_text("raise SystemExit('the wrong tasks')")
    (tmp_path / "flows").mkdir()
    (tmp_path / "flows" / "__init__.py").write_text("raise SystemExit('the wrong flows')")
    return tmp_path


@contextmanager
def running(command, folder, **options):
    with (folder / "log").open("a") as log:
        child = SupervisedProcess(
            list(map(str, command)), cwd=folder, stdout=log, stderr=log, **options
        )
    try:
        yield child.process
    finally:
        child.stop()


def summary_in(folder):
    path = folder / "summary.json"
    return json.loads(path.read_text()) if path.exists() else None


def test_a_study_runs_beside_a_users_own_tasks_and_flows(python, folder):
    command = [python.with_name("skewbench"), "run", "--datasets", "glass", "--repeats", "2"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    assert "Compiling" in done.stderr and "Traceback" not in done.stderr
    assert summary_in(folder / "results" / "quick")["trials"]["computed"] == 12


def test_a_cron_run_fires_and_the_next_reads_changed_data(python, folder):
    command = [python.with_name("skewbench"), "schedule", "weekly.toml", "--cron", "* * * * *"]
    out = folder / "results" / "weekly"
    with running([*command, "--timezone", "Europe/Paris"], folder) as process:
        assert wait_for(lambda: summary_in(out), 300)["trials"]["computed"] == 4
        claims(seed=1).to_csv(folder / "claims.csv", index=False)
        wait_for(lambda: (summary_in(out)["changes"] or {}).get("data") == ["claims"], 300)
        process.send_signal(signal.SIGINT)
        process.wait(30)
    assert "Traceback" not in (folder / "log").read_text()


def test_a_work_pool_runs_a_deployment_from_prefect_yaml(python, folder, prefect_api):
    environment = os.environ | {"PREFECT_API_URL": prefect_api}
    deployments = next(python.parents[1].glob("lib/*/site-packages/skewbench/deployments"))
    prefect = [python, "-m", "prefect", "--no-prompt"]
    for arguments in [
        ["work-pool", "create", "skewbench", "--type", "process"],
        ["deploy", "--all", "--prefect-file", deployments / "prefect.yaml"],
        ["deployment", "run", "benchmark/quick", "--param", "study=weekly.toml"],
    ]:
        subprocess.run([*prefect, *arguments], cwd=folder, env=environment, check=True)
    with running([*prefect, "worker", "start", "--pool", "skewbench"], folder, env=environment):
        assert (
            wait_for(lambda: summary_in(folder / "results" / "weekly"))["trials"]["computed"] == 4
        )
