"""Real worker processes, and methods that misbehave in them."""

from contextlib import closing

import pytest

from helpers import claims, evaluated, ingested
from skewbench.tasks.train import job
from skewbench.tasks.workers.executor import Limits
from skewbench.tasks.workers.local import LocalExecutor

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
        ("os.kill(os.getpid(), 9)", "SIGKILL"),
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
