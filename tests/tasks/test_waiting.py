"""What spares a run its waiting: an early start, and figures that are kept."""

from functools import partial

import psutil
import pytest

from helpers import wait_for
from skewbench.tasks.report import canvas, figures
from skewbench.tasks.study import Study
from skewbench.tasks.train.head_start import executor_for, head_start
from skewbench.tasks.train.plan import make_plan
from skewbench.tasks.train.trials import Trainer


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
