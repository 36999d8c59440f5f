"""The sections that a paper needs, and the LaTeX that they are written as."""

import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from skewbench.tasks.compare.kinship import catalogued_tables
from skewbench.tasks.compare.standings import standings
from skewbench.tasks.ingest.catalogue import look_up
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.run import Run
from skewbench.tasks.records.scores import Evaluation
from skewbench.tasks.records.training import Outcome, Splits, TrainingResult
from skewbench.tasks.report import canvas
from skewbench.tasks.report.escaping import latex
from skewbench.tasks.report.files import write_report
from skewbench.tasks.study_file import load_study, validated

KEEL = [spec.catalogue for spec in load_study("keel").datasets]
SAMPLERS = {"none": 0.0, "SMOTE": 0.05, "BorderlineSMOTE": 0.0, "/home/me/mine.py:Mine": -0.05}
UNRELATED = [*{catalogued_tables()[name]: name for name in KEEL}.values()]
AWKWARD = ["λ-boost (k ≥ 3) at 50% & more_", "/home/me/a.py:Model", "Лес 森林 é" + "W" * 30]


def invented_run(datasets, methods, **fields):
    """A sampler adds its worth, a swept k takes 0.02 k, and noise hurts `knn` alone."""
    given = {"datasets": datasets, "methods": methods, "suite": "keel", "metric": "mauc"}
    study = validated(given | fields)
    rng, records, evaluations = np.random.default_rng(0), [], []
    for data in study.datasets:
        counts = look_up(data.catalogue, "keel").counts if data.catalogue else {"a": 9, "b": 1}
        records.append(
            Dataset(
                **{"name": data.title, "digest": data.title, "origin": str(data.path), "rows": 500},
                **{"target": "y", "classes": counts, "positive": [*counts][1], "columns": {}},
                **{"features": [], "width": 1, "missing_cells": 0, "label_noise": data.label_noise},
                rows_digest=data.variant_of or data.title,
            )
        )
        for spec in study.methods:
            mean = 0.8 + SAMPLERS.get(spec.sampler, 0) - 0.02 * spec.swept.get("k", 0)
            mean -= data.label_noise * (spec.method == "knn")
            chosen = [{"C": c} if spec.search else {} for c in (8.0, 8.0, 0.5, 8.0, 64.0)]
            fits = [Outcome(key="", status="completed", chosen=each) for each in chosen]
            training = TrainingResult(
                **{"dataset": data.title, "method": spec.title, "ranked": spec.ranked, "code": ""},
                **{"params": {}, "libraries": {}, "trials": fits, "model": fits[0]},
            )
            scores = dict(enumerate(rng.normal(mean, 0.01, 5)))
            evaluations.append(
                Evaluation(
                    training=training,
                    scores={"mauc": scores, "gmean": scores},
                    confusion=[[8, 1], [1, 1]],
                    precisions=np.linspace(1, 0.1, 101).tolist(),
                )
            )
    splits = Splits(digests=[*"abcde"], whole="", overlap=0.25, units=[4000, 1000])
    return Run(
        **{"id": "", "study": study, "started": 0, "tracker": ""},
        versions={"python": "3"},
        datasets=records,
        splits={each.name: splits for each in records},
        evaluations=evaluations,
    )


def written(run, folder):
    write_report(run, found := standings(run), folder)
    return found.comparisons["mauc"]


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    methods = [
        {"method": ["cart", "knn"], "sampler": list(SAMPLERS)},
        {"method": "svm", "sweep": {"k": [3, 1, 2]}, "search": {"C": [1]}, "ranked": False},
    ]
    run = invented_run(
        [*UNRELATED[:10], "glass1", "/home/me/claims.csv"], methods, control="cart+none"
    )
    return run, written(run, folder := tmp_path_factory.mktemp("grid")), folder


def table(folder, name):
    return pd.read_csv(folder / "tables" / f"{name}.csv", index_col=0, keep_default_na=False)


def test_samplers_are_ranked_within_each_classifier_and_overall(grid):
    overall = table(grid[2], "samplers-mauc")
    assert overall.loc[["SMOTE", "BorderlineSMOTE", "Mine"], "Verdict"].tolist() == [
        *("better", "no evidence", "worse")
    ]
    assert overall.loc["SMOTE", "W/T/L"] == "12/0/0"  # a data set counts once, not twice
    within = table(grid[2], "samplers-by-classifier")
    ranks = within.set_index("Sampler", append=True)["Mean rank"].unstack()
    assert ranks[["SMOTE", "Mine"]].T.to_dict("list") == {"cart": [1, 4], "knn": [1, 4]}


def test_sweeps_and_chosen_settings_are_tabulated(grid):
    swept = table(grid[2], "sweep-k").loc["svm"]
    assert swept.index.tolist() == ["3", "1", "2"]
    assert swept.tolist() == pytest.approx([0.74, 0.78, 0.76], abs=0.005)
    assert table(grid[2], "chosen-settings").loc["pima", "svm (k=1): C"] == "8 (3/5)"


def test_rank_sums_are_wilcoxons(grid):
    run, _, folder = grid
    gains = [
        run.scored[each.name, "knn+none"].mean("mauc")
        - run.scored[each.name, "cart+none"].mean("mauc")
        for each in run.datasets
    ]
    plus = stats.wilcoxon(gains, alternative="greater").statistic
    row = table(folder, "ranking-mauc").loc["knn+none"]
    assert [float(row["R+"]), float(row["R-"])] == [plus, 12 * 13 / 2 - plus]


def test_the_files_are_few_complete_and_free_of_the_users_paths(grid):
    _, found, folder = grid
    results = (folder / "results.tex").read_text()
    for file in [*folder.glob("tables/*.tex"), *folder.glob("figures/*.pdf")]:
        assert file.name in results
    assert not list(folder.glob("tables/*gmean*"))
    assert not any("/home/me" in file.read_text() for file in folder.glob("tables/*"))
    scores = (folder / "tables/scores-mauc.tex").read_text()
    assert r"\label{tab:scores-mauc}" in scores and "Mean rank &" in scores
    assert rf"{found.means['cart+SMOTE']:.3f}$\bullet$" in scores
    assert "cuts of one table: 2 of glass." in found.left_out[0]


def test_methods_are_compared_at_each_level_of_noise(tmp_path):
    run = invented_run(UNRELATED[:8], ["cart", "knn"], label_noise=[0, 0.2], control="cart")
    found = written(run, tmp_path)
    assert found.n_observations == 8
    assert sum("counts once" in note for note in found.left_out) == 1
    levels = table(tmp_path, "label-noise").query("Method == 'knn'")
    assert levels["Verdict"].to_dict() == {0: "no evidence", 0.2: "worse"}
    assert (tmp_path / "figures/label-noise-column.pdf").exists()


def test_shortened_labels_differ():
    names = [f"{'a long beginning ' * 3}{middle}{' and a long end' * 3}" for middle in "xyz"]
    labels = canvas.labels([*names, "short"], 80)
    assert max(map(canvas.width_of, labels)) <= 80
    assert [" x " in labels[0], " y " in labels[1], labels[3]] == [True, True, "short"]


def test_other_scripts_become_what_pdflatex_can_set():
    assert latex("λ ≥ é Лес") == r"$\lambda$ $\geq$ \'{e} Les"


def text_sizes(pdf):
    """Of all text, as it comes out on the page."""
    command = ["pdftohtml", "-xml", "-zoom", "2", "-stdout", "-i", pdf]
    xml = subprocess.check_output(command, text=True)
    fonts = re.findall(r'size="(\d+)" family="([^"]+)"', xml)
    return {(int(size) / 2, family) for size, family in fonts}


@pytest.mark.slow
@pytest.mark.skipif(not all(map(shutil.which, ["pdflatex", "pdftohtml"])), reason="needs TeX Live")
def test_results_compile_and_fit_in_one_column_and_in_two(tmp_path):
    methods = [
        {"method": ["cart", "knn", "logistic"], "sampler": list(SAMPLERS)},
        *({"name": name, "method": "svm", "search": {"C": [1]}} for name in AWKWARD),
        {"method": ["cart", "knn"], "sweep": {"k": [1, 2, 3]}, "ranked": False},
    ]
    run = invented_run(KEEL, methods, control=AWKWARD[0])
    found = written(run, tmp_path / "out")
    assert (len(found.ranks), len(found.datasets)) == (15, 44)
    layouts = {"alone": r"\def\resultsdir{out/}\input{out/results}"} | {
        options.replace(",", "-"): (
            rf"\documentclass[{options}]{{article}}\usepackage{{booktabs,graphicx}}"
            r"\begin{document}\newcommand{\resultsdir}{out/}\input{out/results}\end{document}"
        )
        for options in ("12pt", "twocolumn", "twocolumn,a4paper,11pt")
    }
    for name, source in layouts.items():
        (tmp_path / f"{name}.tex").write_text(source)
        for _ in range(2):
            command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", name]
            done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout[-2000:]
        faults = "Overfull.*|.*too large.*|Missing character.*|.*undefined.*|.*multiply defined.*"
        log = (tmp_path / f"{name}.log").read_text(errors="replace")
        assert re.findall(faults, log) == [], name
        assert ("-column.pdf" in log.replace("\n", "")) == name.startswith("twocolumn")
        sizes = text_sizes(str(tmp_path / f"{name}.pdf"))
        assert any("STIX" in family for _, family in sizes)
        assert min(sizes)[0] >= 7, sizes
