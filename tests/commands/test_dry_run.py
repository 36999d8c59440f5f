"""--dry-run scales a measurement, so it knows the cost of a method that it has never met."""

import re

import pytest

from helpers import claims
from skewbench.cli import main

METHODS = """
import os, time
from sklearn.dummy import DummyClassifier

class Busy(DummyClassifier):
    def fit(self, X, y):
        until = time.process_time() + len(X) / 2000
        while time.process_time() < until:
            pass
        return super().fit(X, y)

class Dying(DummyClassifier):
    def fit(self, X, y):
        os._exit(3)
"""


@pytest.mark.parametrize("n_rows", [500, pytest.param(25_000, marks=pytest.mark.slow)])
def test_the_estimate_follows_the_method_and_survives_its_death(
    tmp_path, monkeypatch, capsys, n_rows
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text(METHODS)
    claims(n_rows).to_csv("claims.csv", index=False)
    methods = ["--methods", "own.py:Busy,own.py:Dying", "--repeats", "5", "--jobs", "1"]
    assert main(["run", "claims.csv", "--target", "outcome", "--dry-run", *methods]) == 0
    seconds = float(re.search(r"Busy.*?([\d.]+) s", capsys.readouterr().out)[1])
    five_folds_and_the_refit = (5 * 0.8 + 1) * n_rows / 2000
    assert 0.5 < seconds / five_folds_and_the_refit < 2.5
