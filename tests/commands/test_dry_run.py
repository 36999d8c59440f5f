"""--dry-run scales a measurement, so it knows the cost of a method that it has never met."""

import re

import pytest

from helpers import claims
from skewbench.cli import main
from skewbench.commands import dry_run

METHODS = """
import os, time
from sklearn.dummy import DummyClassifier

class Busy(DummyClassifier):
    def fit(self, X, y):
        until = time.process_time() + len(X) / 2000
        while time.process_time() < until:
            pass
        return super().fit(X, y)

class Stuck(DummyClassifier):
    def fit(self, X, y):
        time.sleep(100)

class Dying(DummyClassifier):
    def fit(self, X, y):
        os._exit(3)
"""


@pytest.fixture
def estimated_seconds(tmp_path, monkeypatch, capsys):
    """Of the first of these methods, for five folds and the refit."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text(METHODS)

    def seconds(n_rows, *names):
        claims(n_rows).to_csv("claims.csv", index=False)
        methods = ",".join(f"own.py:{name}" for name in names)
        options = ["--methods", methods, "--repeats", "5", "--jobs", "1"]
        assert main(["run", "claims.csv", "--target", "outcome", "--dry-run", *options]) == 0
        return float(re.search(rf"{names[0]}.*?([\d.]+) s", capsys.readouterr().out)[1])

    return seconds


@pytest.mark.parametrize("n_rows", [500, pytest.param(25_000, marks=pytest.mark.slow)])
def test_the_estimate_follows_the_method_and_survives_its_death(estimated_seconds, n_rows):
    five_folds_and_the_refit = (5 * 0.8 + 1) * n_rows / 2000
    assert 0.5 < estimated_seconds(n_rows, "Busy", "Dying") / five_folds_and_the_refit < 2.5


def test_a_method_too_slow_to_measure_is_not_taken_for_a_quick_one(estimated_seconds, monkeypatch):
    monkeypatch.setattr(dry_run, "_LONGEST_PROBE", 1)
    assert estimated_seconds(500, "Stuck") >= 6
