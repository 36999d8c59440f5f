"""What spares a run its waiting: an early start, and figures that are kept."""

import os
from concurrent.futures import wait
from contextlib import closing
from functools import partial

import psutil
import pytest

from helpers import wait_for
from skewbench.tasks.report import canvas, figures
from skewbench.tasks.study import Study
from skewbench.tasks.train.head_start import executor_for, head_start
from skewbench.tasks.train.plan import make_plan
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
        with figures.kept_in(tmp_path):
            return figures.picture(drawing, "name", "caption")

    first = pictured(0.5)
    monkeypatch.setattr(canvas, "blank", None)
    assert pictured(0.5) == first
    with pytest.raises(TypeError, match="not callable"):
        pictured(0.6)
