"""The command as a process of its own, with the server that it starts for itself."""

import json
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from live import assert_all_gone, query, start, states

from helpers import claims, skewbench, wait_for

SLOW_METHOD = """
import time
from pathlib import Path
from sklearn.ensemble import ExtraTreesClassifier

class Model(ExtraTreesClassifier):
    def fit(self, X, y):
        time.sleep(float(Path("pause").read_text()))
        return super().fit(X, y)
"""
RUN = ["run", "claims.csv", "--methods", "slow.py:Model,logistic", "--repeats"]


@pytest.fixture
def folder(tmp_path):
    """Its name has what the address of a database gives a meaning to."""
    (folder := tmp_path / "a b%20c?d#é").mkdir()
    claims().to_csv(folder / "claims.csv", index=False)
    (folder / "slow.py").write_text(SLOW_METHOD)
    (folder / "pause").write_text("1")
    return folder


def checkpoints(folder):
    return set(folder.glob(".skewbench/checkpoints/*.zip"))


def finish(folder, repeats, *options):
    (folder / "pause").write_text("0")
    done = skewbench(*RUN, repeats, *options, cwd=folder)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[-1].startswith("Report: ") and "Mean rank" in done.stdout
    told = [line for line in done.stderr.splitlines() if not line.startswith("Starting")]
    assert " to compute" in told[0] and "A rough estimate" in told[0]
    assert all(line.startswith("Trials: ") for line in told[1:])
    return done


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_leaves_nothing_running_and_the_next_resumes(folder, stop):
    process = start(folder, *RUN, "12")
    wait_for(lambda: len(checkpoints(folder)) >= 2)
    family = [process, *process.children(recursive=True)]
    process.send_signal(stop)
    assert_all_gone(family, seconds=5)
    kept, gone = len(checkpoints(folder)), time.time()
    if stop == signal.SIGINT:
        assert set(states(folder)[1]) <= {"COMPLETED", "CANCELLED", "CRASHED"}
        assert "CANCELLED" in states(folder)[1]

    finish(folder, 12)
    summary = json.loads((folder / "results/claims/summary.json").read_text())
    assert summary["trials"] == {"computed": 24 - kept, "reused": kept, "failed": 0, "skipped": 0}
    flow_runs, task_runs, mlflow_runs = states(folder)
    assert flow_runs == ["CRASHED", "COMPLETED"]
    assert task_runs.count("COMPLETED") >= 9 and "RUNNING" not in task_runs
    assert sorted(mlflow_runs) == ["FINISHED"] * 3 + ["KILLED"]
    (killed,) = query(
        folder / ".skewbench/mlflow.db", "select end_time from runs where status = 'KILLED'"
    )
    assert killed < 1e3 * gone, "it ended when it was stopped, not when it was next looked at"


@pytest.mark.slow
def test_twenty_kills_at_random_moments_lose_nothing(folder):
    rng, kept = random.Random(0), set()
    for kill in range(20):
        process = start(folder, *RUN, "60")
        if among_trials := kill % 3 == 2:  # however long a busy machine takes to reach them
            wait_for(lambda kept=kept: checkpoints(folder) > kept)
        with suppress(psutil.TimeoutExpired):
            process.wait(rng.uniform(0.5, 3 if among_trials else 18))
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            process.kill()
            assert_all_gone(family, seconds=5)
        assert kept <= checkpoints(folder)
        kept = checkpoints(folder)
    finish(folder, 60, "--out", "killed")
    finish(folder, 60, "--out", "calm", "--workspace", "calm-workspace")
    assert (folder / "killed/scores.csv").read_bytes() == (folder / "calm/scores.csv").read_bytes()
    assert not any("RUNNING" in each for each in states(folder))


@pytest.mark.slow
def test_two_runs_share_a_workspace(folder):
    first = start(folder, *RUN, "35", "--out", "a", "--jobs", "1")
    time.sleep(1)
    second = start(folder, "run", "claims.csv", "--methods", "logistic", "--out", "b")
    wait_for(lambda: checkpoints(folder))
    third = start(folder, "run", "claims.csv", "--methods", "samme", "--out", "c")
    assert [each.wait(400) for each in (third, second, first)] == [0, 0, 0]
    flow_runs, task_runs, mlflow_runs = states(folder)
    assert flow_runs == ["COMPLETED"] * 3 and set(task_runs) == {"COMPLETED"}
    assert mlflow_runs == ["FINISHED"] * 7


@pytest.mark.slow
def test_a_run_resumed_after_ctrl_c_scores_as_an_undisturbed_one(folder):
    process = start(folder, *RUN, "8")
    wait_for(lambda: checkpoints(folder))
    process.send_signal(signal.SIGINT)
    assert process.wait(5) == 130
    finish(folder, 8, "--out", "resumed")
    finish(folder, 8, "--out", "calm", "--fresh")
    resumed, calm = (folder / name / "scores.csv" for name in ("resumed", "calm"))
    assert resumed.read_bytes() == calm.read_bytes()


@pytest.mark.slow
def test_without_a_terminal_progress_is_told_while_a_fit_goes_on(folder):
    (folder / "pause").write_text("600")
    process = start(folder, *RUN, "2", "--jobs", "1")
    wait_for(lambda: "to compute" in process.said())
    wait_for(lambda: " of 4, after 0:0" in process.said(), 60)
    process.send_signal(signal.SIGINT)
    assert process.wait(10) == 130


def test_nothing_slow_is_imported_before_the_server_starts():
    script = "import sys, skewbench.commands.run; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"mlflow", "pandas", "prefect", "scipy", "sklearn"}.isdisjoint(imported)
