"""What is concluded from a run, and from two, on real fits."""

import numpy as np
import pandas as pd
import pytest

from helpers import InProcess, claims
from skewbench.tasks.compare.history import changes_since
from skewbench.tasks.compare.standings import standings
from skewbench.tasks.methods.defaults import with_repeats
from skewbench.tasks.records.run import Run
from skewbench.tasks.report import failures
from skewbench.tasks.report.comparison_tables import ranking_markdown
from skewbench.tasks.report.run_tables import changes_in_words
from skewbench.tasks.report.sections import run_page
from skewbench.tasks.score.evaluation import evaluate
from skewbench.tasks.split.splits import Split
from skewbench.tasks.study import Study
from skewbench.tasks.train.plan import make_plan
from skewbench.tasks.train.trials import Trainer

BAYES = {"method": "sklearn.naive_bayes:GaussianNB", "name": "bayes"}
TREE = {"method": "sklearn.tree:DecisionTreeClassifier", "name": "tree"}
BROKEN = {"method": "logistic", "params": {"C": -1}}
FLAKY = """
import itertools
from sklearn.linear_model import LogisticRegression

calls = itertools.count()

class Model(LogisticRegression):
    def fit(self, X, y):
        if next(calls) % 3 == 0:
            raise RuntimeError("It gave way.")
        return super().fit(X, y)
"""


@pytest.fixture
def run(workspace, tmp_path):
    def run(tables, *methods, **settings):
        for name, table in tables.items():
            table.to_csv(tmp_path / f"{name}.csv", index=False)
        datasets = [{"path": tmp_path / f"{name}.csv", "target": "outcome"} for name in tables]
        plan = make_plan(Study(datasets=datasets, methods=methods, **settings), workspace, None)
        trainer = Trainer(workspace, InProcess(), False, lambda: None)
        evaluations = [
            evaluate(work.dataset, work.splits, [trainer.train(work)], workspace, plan.study)[0]
            for work in plan.work
        ]
        found = {"datasets": plan.datasets, "splits": plan.splits, "evaluations": evaluations}
        return Run(id="id", study=plan.study, started=0, versions={"a": "1"}, tracker="", **found)

    return run


def noise(n_rows, n_rare):
    values = np.random.default_rng(0).normal(size=(n_rows, 4)).round(3)
    return pd.DataFrame(values, columns=list("abcd")).assign(outcome=np.arange(n_rows) < n_rare)


def test_a_method_that_fails_on_a_third_of_its_splits_changes_nothing_else(run, tmp_path):
    (tmp_path / "flaky.py").write_text(FLAKY)
    flaky = {"method": f"{tmp_path}/flaky.py:Model", "name": "flaky"}
    alone, beside = (run({"t": claims()}, BAYES, TREE, *more) for more in ([], [flaky]))
    assert beside.scored["t", "flaky"].is_partial
    assert beside.scored["t", "flaky"].mean("mauc") > beside.scored["t", "bayes"].mean("mauc")
    before, after = standings(alone), standings(beside)
    for metric, found in after.comparisons.items():
        assert found.model_copy(update={"left_out": []}) == before.comparisons[metric]
    old, new = before.winners["t"], after.winners["t"]
    assert new.evaluation.training.model.key == old.evaluation.training.model.key
    assert new.optimism == old.optimism
    assert "is not ranked" in ranking_markdown(after.comparisons["mauc"])


def test_a_method_that_fails_on_one_whole_data_set_does_not_take_it_from_the_others(run):
    picky = {"method": "sklearn.neighbors:KNeighborsClassifier", "params": {"n_neighbors": 100}}
    tables = {"small": claims(80), "large": claims(200)}
    found = standings(run(tables, BAYES, picky, splitting={"repeats": 2})).comparisons["mauc"]
    assert set(found.datasets) == set(tables) and list(found.ranks) == ["bayes"]


def test_each_cause_of_failure_is_given_once_with_one_count(run):
    methods = [BROKEN | {"name": name} for name in "xy"]
    failed = run({"s": claims(), "t": claims(seed=1)}, *methods, splitting={"repeats": 2})
    (line,) = failures.failure_lines(failed)
    total = failures.failure_total(failed)
    assert line.startswith("x and y on s and t: InvalidParameterError")
    assert total.startswith(f"{failed.trial_counts['failed']} trials")
    assert line.endswith(f"({total.removesuffix(' failed.')})")
    assert len(failures.failures_table(failed).rows) == 1
    assert any(each.startswith(total) for each in run_page(failed, standings(failed)).remarks)


def test_a_data_set_that_cannot_be_split_is_skipped_and_the_others_are_ranked(run):
    both = run({"lone": noise(60, 1), "t": claims()}, BAYES, TREE)
    found = standings(both)
    assert list(found.winners) == found.comparisons["mauc"].datasets == ["t"]
    assert run_page(both, found).remarks[0].startswith("'lone' is skipped. No split has two")


def test_two_positives_in_noise_are_no_better_than_chance(run):
    found = standings(run({"t": noise(5000, 2)}, BAYES, TREE, splitting={"repeats": 12}))
    assert not any(each.beats for each in found.comparisons.values())
    verdict = found.comparisons["mauc"].verdict
    assert verdict.startswith("The leader may be no better than chance")
    assert "only 2 independent rows" in verdict


@pytest.mark.parametrize(
    ("n_rows", "repeats", "fits"),
    [(200, None, 10), (2000, None, 5), (50_001, None, 3), (200, 7, 7)],
)
def test_the_default_splits_test_every_row(workspace, tmp_path, n_rows, repeats, fits):
    noise(n_rows, 40).to_csv(tmp_path / "t.csv", index=False)
    splitting = repeats and with_repeats(None, repeats)
    study = Study(datasets=[str(tmp_path / "t.csv")], methods=[BAYES], splitting=splitting)
    digests = make_plan(study, workspace, None).splits["t"].digests
    tests = [Split.from_bytes(workspace.split(each).read_bytes()).test for each in digests]
    assert len(tests) == fits and len(np.unique(np.concatenate(tests))) == n_rows


def test_another_file_is_named_with_the_leaders_fall(run):
    table = claims(200)
    shuffled = table.assign(outcome=np.random.default_rng(0).permutation(table["outcome"].tolist()))
    before = run({"old": table}, BAYES, TREE)
    after = run({"new": shuffled.drop(columns="age")[:190]}, BAYES, "logistic", seed=1)
    changes = changes_since(before, after)
    assert [(move.method, move.is_regression) for move in changes.moves] == [("bayes", True)]
    assert changes.lead_before.score > 0.75 > 0.65 > changes.lead_after.score
    words = changes_in_words(changes)
    expected = ["old replaced by new", "rows from 200 to 190", "class counts from", "age removed"]
    expected += ["logistic added", "tree removed", "seed from 0 to 1"]
    assert all(each in words for each in [*expected, f"{changes.lead_before.score:.3f}"]), words
    after = after.model_copy(update={"changes": changes})
    assert run_page(after, standings(after)).remarks[0] == words


def test_with_two_classes_mauc_is_called_auc_and_mmcc_is_not_shown(run, tmp_path):
    binary = run({"t": claims()}, BAYES, TREE, splitting={"repeats": 2})
    found = standings(binary)
    run_page(binary, found).write(tmp_path)
    html = (tmp_path / "report.html").read_text()
    assert "on AUC" in html and "MAUC" not in html and "MMCC" not in html
    assert {"mauc", "mmcc"} <= set(found.comparisons)


def test_a_run_in_which_all_failed_is_not_called_unchanged(run):
    before, after = (run({"t": claims()}, method) for method in ("logistic", BROKEN))
    words = changes_in_words(changes_since(before, after))
    assert "logistic failed; the parameters of logistic" in words and "unchanged" not in words
    assert words.endswith("and is none. No score could be compared with an earlier one.")
    same = changes_in_words(changes_since(before, before))
    assert "unchanged" in same and "Of 1 AUC score in both runs, none moved" in same
