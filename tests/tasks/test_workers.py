"""Real worker processes, and methods that misbehave in them."""

from contextlib import closing

import psutil
import pytest

from helpers import claims, evaluated, ingested
from skewbench.tasks.train import job
from skewbench.tasks.workers import local
from skewbench.tasks.workers.executor import Limits
from skewbench.tasks.workers.local import LocalExecutor
from skewbench.tasks.workers.memory import megabytes_for_fits
from skewbench.tasks.workspace import write_atomically

MISBEHAVING = """
import os, time
from pathlib import Path
from sklearn.naive_bayes import GaussianNB
from threadpoolctl import threadpool_info

class Model(GaussianNB):
    def fit(self, X, y):
        print("chatter")
        assert all(pool["num_threads"] == 1 for pool in threadpool_info())
        if (fuse := Path({fuse!r})).exists():
            fuse.unlink()
            {fault}
        return super().fit(X, y)
"""


@pytest.fixture(scope="module")
def one_worker():
    with closing(LocalExecutor(1, Limits(seconds=5, megabytes=900), job.__name__)) as executor:
        yield executor


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("raise KeyError('oops')", "KeyError: 'oops' (mine.py, line 13)"),
        ("time.sleep(600)", "time limit of 5 s"),
        ("hoard = b'x' * 1_000_000_000; time.sleep(600)", "memory limit of 900 MB"),
    ],
)
def test_a_fault_fails_one_trial_and_is_not_cached(workspace, tmp_path, one_worker, fault, cause):
    (fuse := tmp_path / "fuse").touch()
    (tmp_path / "mine.py").write_text(MISBEHAVING.format(fuse=str(fuse), fault=fault))
    dataset, method = ingested(claims(), workspace), f"{tmp_path}/mine.py:Model"
    trials = evaluated(dataset, method, workspace, 9, one_worker).training.trials
    assert [trial.status for trial in trials] == ["failed"] + ["completed"] * 8
    assert cause in trials[0].cause
    again = evaluated(dataset, method, workspace, 9, one_worker)
    assert [trial.reused for trial in again.training.trials] == [False] + [True] * 8
    assert again.scores == evaluated(dataset, "sklearn.naive_bayes:GaussianNB", workspace, 9).scores


@pytest.mark.parametrize(("deaths", "status"), [(1, "completed"), (2, "failed")])
def test_a_trial_whose_worker_died_is_tried_once_more(
    workspace, tmp_path, one_worker, deaths, status
):
    (fuse := tmp_path / "fuse").touch()
    fault = f"{deaths > 1} and fuse.touch(); os.kill(os.getpid(), 9)"
    (tmp_path / "mine.py").write_text(MISBEHAVING.format(fuse=str(fuse), fault=fault))
    dataset, method = ingested(claims(), workspace), f"{tmp_path}/mine.py:Model"
    (trial,) = evaluated(dataset, method, workspace, 1, one_worker).training.trials
    assert trial.status == status and ("SIGKILL" in trial.cause) == (status == "failed")


def test_a_worker_leaves_the_notice_of_compiling_to_the_run(
    workspace, tmp_path, monkeypatch, capfd
):
    (fuse := tmp_path / "fuse").touch()
    compiling = (
        "import numpy; from skewbench.algorithms.svm.one_vs_one import cast_votes; "
        "cast_votes(numpy.zeros((2, 2, 1)), 0, 1, numpy.ones(1))"
    )
    (tmp_path / "mine.py").write_text(
        MISBEHAVING.format(fuse=str(fuse), fault=f"exec({compiling!r})")
    )
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(cache := tmp_path / "cache"))
    with closing(LocalExecutor(1, Limits(100, None), job.__name__)) as worker:
        evaluated(ingested(claims(), workspace), f"{tmp_path}/mine.py:Model", workspace, 1, worker)
    assert list(cache.rglob("*.nbc")) and "Compiling" not in capfd.readouterr().err


@pytest.mark.parametrize(
    ("membership", "file"),
    [
        ("0::/", "memory.max"),
        ("0::/slurm/job/step", "slurm/job/memory.max"),
        ("5:cpu:/\n4:memory:/docker/a1", "memory/memory.limit_in_bytes"),
    ],
)
def test_the_memory_for_fits_is_the_containers(tmp_path, membership, file):
    files = {"proc/self/cgroup": membership, "sys/fs/cgroup/slurm/job/step/memory.max": "max"}
    for name, text in (files | {f"sys/fs/cgroup/{file}": "400000000\n"}).items():
        write_atomically(tmp_path / name, text.encode())
    assert megabytes_for_fits(tmp_path) == 300


@pytest.mark.slow
def test_workers_share_the_memory_and_one_alone_may_have_it_all(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(local, "megabytes_for_fits", lambda: 1000)
    (fuse := tmp_path / "fuse").touch()
    fault = "hoard = b'x' * 600_000_000; time.sleep(8)"
    code = MISBEHAVING.format(fuse=str(fuse), fault=fault).replace("fuse.unlink()", "")
    (tmp_path / "mine.py").write_text(code)
    dataset, method = ingested(claims(), workspace), f"{tmp_path}/mine.py:Model"
    with closing(LocalExecutor(2, Limits(60, None), job.__name__)) as executor:
        trials = evaluated(dataset, method, workspace, 2, executor).training.trials
    failed, completed = sorted(trials, key=lambda trial: trial.status == "completed")
    assert "together passed the memory limit of 1,000 MB" in failed.cause
    assert completed.status == "completed", completed.cause


def test_a_rerun_that_fits_nothing_starts_no_process(workspace):
    dataset = ingested(claims(), workspace)
    evaluated(dataset, "logistic", workspace, 2)
    before = psutil.Process().children()
    with closing(LocalExecutor(2, Limits(seconds=5, megabytes=None), job.__name__)) as executor:
        again = evaluated(dataset, "logistic", workspace, 2, executor)
        assert psutil.Process().children() == before
    assert all(trial.reused for trial in again.training.trials)
