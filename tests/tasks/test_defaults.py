import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from helpers import InProcess
from skewbench.tasks.methods.defaults import with_defaults
from skewbench.tasks.methods.registry import METHODS
from skewbench.tasks.score.evaluation import evaluate
from skewbench.tasks.study import Study
from skewbench.tasks.train.plan import make_plan
from skewbench.tasks.train.trials import Trainer


@pytest.mark.parametrize("rows", [100, 5000, 15_000, 5_000_000])
def test_both_papers_methods_are_among_the_defaults_at_every_size(rows):
    study = with_defaults(Study(datasets=["glass"]), [SimpleNamespace(rows=rows, classes="ab")])
    assert {"whmboost", "fsvm-kernel-mean"} <= {each.method for each in study.methods}


def test_every_definition_can_travel_to_a_worker():
    assert pickle.loads(pickle.dumps(METHODS)).keys() == METHODS.keys()


@pytest.mark.parametrize(
    ("classes", "named", "metric"),
    [(["ab"], "", "mauc"), (["ab", "abc"], "", "odds_auc"), (["abc"], "mauc", "mauc")],
)
def test_the_default_metric_suits_the_classes(classes, named, metric):
    datasets = [SimpleNamespace(rows=100, classes=each) for each in classes]
    assert with_defaults(Study(datasets=["glass"], metric=named), datasets).metric == metric


def test_by_default_class_weights_alone_do_not_win_a_table_of_three_classes(workspace):
    rng = np.random.default_rng(0)
    x = rng.normal(size=3000)
    grade = pd.qcut(x + 0.5 * rng.normal(size=3000), [0, 0.85, 0.97, 1], ["a", "b", "c"])
    pd.DataFrame({"x": x, "label": grade}).to_csv("grades.csv", index=False)
    methods = [
        {
            "name": str(weight),
            "method": "sklearn.linear_model:LogisticRegression",
            "params": {"class_weight": weight},
        }
        for weight in ("balanced", None)
    ]
    plan = make_plan(Study(datasets=["grades.csv"], methods=methods), workspace)
    trainings = [*map(Trainer(workspace, InProcess(), False, lambda: None).train, plan.work)]
    one, other = evaluate(plan.datasets[0], plan.splits["grades"], trainings, workspace, plan.study)
    assert abs(one.mean("mauc") - other.mean("mauc")) > 0.02
    assert one.mean(plan.study.metric) == pytest.approx(other.mean(plan.study.metric), abs=1e-3)
