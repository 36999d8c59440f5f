import pickle
from types import SimpleNamespace

import pytest

from skewbench.tasks.methods.defaults import with_defaults
from skewbench.tasks.methods.registry import METHODS
from skewbench.tasks.study import Study


@pytest.mark.parametrize("rows", [100, 5000, 15_000, 5_000_000])
def test_both_papers_methods_are_among_the_defaults_at_every_size(rows):
    study = with_defaults(Study(datasets=["glass"]), [SimpleNamespace(rows=rows)])
    assert {"whmboost", "fsvm-kernel-mean"} <= {each.method for each in study.methods}


def test_every_definition_can_travel_to_a_worker():
    assert pickle.loads(pickle.dumps(METHODS)).keys() == METHODS.keys()
