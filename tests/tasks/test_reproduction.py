"""The report's section "Against the paper", on hand-worked scores."""

import pytest

from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.run import Run
from skewbench.tasks.records.scores import Evaluation
from skewbench.tasks.records.training import Outcome, TrainingResult
from skewbench.tasks.report.reproduction import obtained_scores, reproduction_section
from skewbench.tasks.report.table import Table
from skewbench.tasks.study import Study


def evaluation(dataset, method, trials=(), scorable=2, **scores):
    fits = [Outcome(key="", status="completed", **each) for each in trials]
    training = TrainingResult(
        **{"dataset": dataset, "method": method, "ranked": True, "code": "", "params": {}},
        **{"libraries": {}, "trials": fits, "model": None},
    )
    by_split = {name: dict(enumerate(values)) for name, values in scores.items()}
    return Evaluation(
        training=training, scores=by_split, confusion=[], precisions=[], scorable=scorable
    )


def level(dataset, method, score):
    return evaluation(dataset, method, **dict.fromkeys(["mauc", "mcc", "gmean"], (score, score)))


def run_of(paper, *evaluations):
    names = dict.fromkeys(each.training.dataset for each in evaluations)
    return Run.model_construct(
        study=Study(datasets=["glass"], reproduces=paper),
        datasets=[Dataset.model_construct(name=name, ranked=True) for name in names],
        evaluations=list(evaluations),
    )


def tables(run):
    parts = reproduction_section(run).walk()
    return {part.name: part.values() for part in parts if isinstance(part, Table)}


def test_errors_are_taken_against_the_published_cells():
    # The paper gives SAMME a MAUC of 0.7374 on glass, and 0.9164 on wine.
    found = tables(run_of("whmboost", level("glass", "samme", 0.8), level("wine", "samme", 0.9)))
    errors = found["reproduction-errors"].set_index("Method").loc["samme"]
    assert errors["MAUC error"] == pytest.approx((0.0626 + 0.0164) / 2)
    assert errors["MAUC bias"] == pytest.approx((0.0626 - 0.0164) / 2)
    assert found["reproduction-mauc"]["samme"].tolist() == ["0.737 / 0.800", "0.916 / 0.900"]


def test_the_table_with_its_revealing_columns_is_the_one_set_beside_the_paper():
    both = level("glass", "samme", 0.6), level("glass (as published)", "samme", 0.8)
    found = tables(run_of("whmboost", *both))
    assert found["reproduction-mauc"]["samme"].tolist() == ["0.737 / 0.800"]
    assert found["revealing-columns"].loc[0, ["MAUC with", "MAUC without"]].tolist() == [0.8, 0.6]


def test_choosing_on_test_rows_takes_each_splits_best_round_and_then_the_best_share():
    # As [SVM share, round]. The first share's best rounds have the mean 0.85, the second's 0.8.
    maucs = [[[0.9, 0.5], [0.6, 0.7]], [[0.4, 0.8], [0.9, 0.1]]]
    others = [[[0.1, 0.2], [0.3, 0.4]]] * 2
    trials = [
        {"diagnostics": {"mauc": mauc} | dict.fromkeys(["mmcc", "mcc", "gmean"], other)}
        for mauc, other in zip(maucs, others, strict=True)
    ]
    run = run_of("whmboost", evaluation("glass", "whmboost-on-test", trials, mauc=[0.5, 0.5]))
    found = obtained_scores(run).loc["glass"]
    assert found.loc["whmboost-a, optimistic"].tolist() == pytest.approx([0.85, 0.15, 0.15])
    assert found.loc["whmboost-m, optimistic"].tolist() == pytest.approx([0.4, 0.4, 0.4])


def test_the_svm_papers_gmean_is_of_the_mean_rates_and_its_time_is_summed():
    trials = [{"seconds": {"membership": each}} for each in (0.25, 0.5)]
    scores = {"gmean": [0, 0], "sensitivity": [0, 0.5], "specificity": [1, 1]}
    found = tables(run_of("fsvm", evaluation("yeast", "dec", trials, **scores)))
    assert found["reproduction-gmean"]["dec"].tolist() == ["0.587 / 0.500"]
    assert found["reproduction-membership_seconds"]["dec"].tolist() == ["0.03 / 0.75"]


@pytest.mark.parametrize(
    "run",
    [
        run_of(None, level("glass", "samme", 0.8)),
        run_of("whmboost", level("a table of one's own", "samme", 0.8)),
        run_of("whmboost", evaluation("glass", "samme", scorable=3, mauc=[0.8, 0.8])),
    ],
    ids=["no paper", "not in the paper", "only some splits"],
)
def test_nothing_is_shown_that_cannot_be_compared(run):
    assert not reproduction_section(run).parts
