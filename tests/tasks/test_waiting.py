"""What spares a run its waiting: an early start, a scribe, and results that are kept."""

import os
import subprocess
import sys
from concurrent.futures import wait
from contextlib import closing
from functools import partial

import pandas as pd
import psutil
import pytest

from helpers import wait_for
from skewbench.tasks.compare import comparison
from skewbench.tasks.compare.comparison import ComparisonOptions, compare_metric
from skewbench.tasks.errors import InputError
from skewbench.tasks.kept import kept, kept_in
from skewbench.tasks.report import canvas, figures
from skewbench.tasks.study import Study
from skewbench.tasks.track.scribe import by_scribe, own_process
from skewbench.tasks.train.head_start import executor_for, head_start
from skewbench.tasks.train.plan import make_plan, worker_count
from skewbench.tasks.train.trials import Trainer
from skewbench.tasks.workers.executor import Limits, NoWork
from skewbench.tasks.workers.local import LocalExecutor


def workers():
    children = psutil.Process().children()
    return [each.pid for each in children if "skewbench.tasks.workers.child" in each.cmdline()]


def test_workers_start_ahead_only_if_there_is_something_to_fit(workspace):
    study = Study(datasets=["glass"], methods=["cart"], splitting={"repeats": 1})
    plan = make_plan(study, workspace)
    with head_start(plan, workspace, jobs=1, fresh=False):
        wait_for(workers)
        early = workers()
        Trainer(workspace, executor_for(study, 1, None), False, lambda: None).train(plan.work[0])
        assert workers() == early
    with head_start(plan, workspace, jobs=1, fresh=False):
        assert not workers()


def test_no_fit_waits_for_a_worker_to_start_while_another_is_idle(tmp_path, monkeypatch):
    (library := tmp_path / "library.py").touch()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with closing(LocalExecutor(2, Limits(60, None), "library")) as executor:
        executor.submit(NoWork()).result()
        library.write_text("import time; time.sleep(600)")  # the second worker never starts
        futures = [executor.submit(NoWork()) for _ in range(5)]
        assert not wait(futures, timeout=20).not_done


def test_a_figure_is_drawn_again_only_if_its_inputs_change(tmp_path, monkeypatch):
    def pictured(score):
        drawing = partial(figures.score_against_time, {"a": (1.0, score)}, "AUC")
        with kept_in(tmp_path):
            return figures.picture(drawing, "name", "caption")

    first = pictured(0.5)
    monkeypatch.setattr(canvas, "blank", None)
    assert pictured(0.5) == first
    with pytest.raises(TypeError, match="not callable"):
        pictured(0.6)


def test_a_comparison_is_made_again_only_if_its_inputs_or_its_code_change(tmp_path, monkeypatch):
    def compared(last=0.9, higher_is_better=True, rope=0.01):
        scores = {"method": [*"aaabbb"], "split": [0, 1, 2] * 2, "score": [0.7] * 5 + [last]}
        table = pd.DataFrame(scores).assign(dataset="d", metric="m")
        options = ComparisonOptions(rope=rope)
        with kept_in(tmp_path):
            return kept(compare_metric, table, "m", ["a", "b"], higher_is_better, options)

    first = compared()
    monkeypatch.setattr(comparison, "complete_table", None)
    assert compared() == first
    for change in ({"last": 0.9 + 1e-12}, {"higher_is_better": False}, {"rope": 0.02}):
        with pytest.raises(TypeError, match="not callable"):
            compared(**change)
    monkeypatch.setattr("skewbench.tasks.kept._code", lambda: "edited")
    with pytest.raises(TypeError, match="not callable"):
        compared()


def test_the_flow_leaves_importing_mlflow_to_its_scribe():
    script = "import sys, skewbench.flows, skewbench.commands.conclusion; print(*sys.modules)"
    assert "mlflow" not in subprocess.check_output([sys.executable, "-c", script], text=True)


def test_a_scribe_passes_errors_back_is_replaced_if_it_dies_and_ends_with_its_block(workspace):
    with own_process(workspace):
        assert [by_scribe(os.getpid)] == workers() and workspace.mlflow_store.exists()
        with pytest.raises(InputError, match="jobs must be"):
            by_scribe(partial(worker_count, 0))
        with pytest.raises(ChildProcessError, match="status 1"):
            by_scribe(partial(os._exit, 1))
        assert [by_scribe(os.getpid)] == workers()
    assert by_scribe(os.getpid) == os.getpid() and not workers()
