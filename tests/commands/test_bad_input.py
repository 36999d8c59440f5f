"""Commands that need no server."""

import json
from argparse import Namespace

import pytest

from helpers import claims
from skewbench.cli import main
from skewbench.commands.run import check_inputs
from skewbench.tasks.methods.registry import METHODS
from skewbench.tasks.study import Study
from skewbench.tasks.study_file import built_in_studies, load_study


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    claims().to_csv("claims.csv", index_label="id")
    return tmp_path


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run quikc", "Did you mean 'quick'?"),
        ("run --methods whmbost", "Did you mean 'whmboost'?"),
        ("run --datasets glas", "Did you mean 'glass'?"),
        ("run --metric g-mean", "Did you mean 'gmean'?"),
        ("run --control same", "Did you mean 'samme'?"),
        ("run absent.csv --dry-run", "absent.csv: It cannot be read"),
        ("run claims.csv --target outcom --dry-run", "Did you mean 'outcome'?"),
        ("run claims.csv --positive frad --dry-run", "Did you mean 'fraud'?"),
        ("run claims.csv --methods absent.py:Model --dry-run", "There is no file"),
        ("run claims.csv --methods pickled:00:Model --dry-run", "with another workspace"),
        ("run claims.csv --out claims.csv", "not a writable folder"),
        ("inspect claims.csv --drop amont", "Did you mean 'amount'?"),
        ("predict . claims.csv", "does not hold a skewbench model"),
        ("compare claims.csv", "not a number"),
    ],
)
def test_a_slip_gets_status_2_and_the_nearest_name(capsys, command, message):
    assert main(command.split()) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('datsets = ["glass"]', "Did you mean 'datasets'?"),
        ('datasets = ["glass"]\n[splitting]\nrepeat = 3', "Did you mean 'repeats'?"),
        ('datasets = ["glass"]\nmethods = ["samme", "samme"]', "Two methods are called 'samme'"),
        ('datasets = ["glass"]\nseed = "x"', "seed: Input should be a valid integer"),
        ('datasets = ["glass"]\nmethods = [{method="dec", params={refin=true}}]', "mean 'refine'?"),
        ('datasets = ["glass"]\nmethods = [{method="dec", sampler="SMOT"}]', "mean 'SMOTE'?"),
        *(
            (f'datasets = ["glass"]\nmethods = [{{sampler="SMOTE", {method}}}]', "tunes itself")
            for method in [
                'method="auto"',
                'method="whmboost-a"',
                'method="sklearn.linear_model:RidgeClassifierCV"',
            ]
        ),
        ('datasets = ["glass"\nseed = 1', "line 2"),
    ],
)
def test_a_bad_study_file(folder, capsys, text, message):
    (folder / "study.toml").write_text(text)
    assert main(["run", "study.toml", "--dry-run"]) == 2
    assert message in capsys.readouterr().err


def test_results_never_take_the_place_of_the_input(folder, capsys):
    (folder / "claims.csv").rename(folder / "scores.csv")
    assert main(["run", "scores.csv", "--out", str(folder)]) == 2
    assert "could overwrite" in capsys.readouterr().err


def test_prune_spares_a_users_own_files_in_the_workspaces_folders(folder):
    assert main(["run", "claims.csv", "--dry-run", "--workspace", "."]) == 0
    (folder / "checkpoints" / "epoch-1").mkdir(parents=True)
    (folder / "claims.csv").rename(folder / "datasets" / "claims.csv")
    assert main(["prune", "--workspace", "."]) == 0
    assert [path.name for path in folder.glob("datasets/*")] == ["claims.csv"]


def test_inspect(capsys):
    assert main(["inspect", "claims.csv", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["rows"], found["target"], found["classes"]) == (
        160,
        "outcome",
        {"None": 128, "fraud": 32},
    )
    assert found["columns"]["region"] == "categorical" and found["missing_cells"] > 0
    assert [each["kind"] for each in found["findings"]] == ["target", "identifier", "gaps"]


def test_duplicate_rows_are_told_of_before_training(capsys):
    claims().iloc[[*range(160), 0, 0]].to_csv("twice.csv", index=False)
    options = Namespace(workspace="workspace", data_dir=None, jobs=1)
    check_inputs(Study(datasets=["twice.csv"], methods=["logistic"]), options)
    assert "Duplicates: 2 rows" in capsys.readouterr().out


def test_inspect_shows_the_columns_of_a_table_whose_label_is_unclear(capsys):
    claims().rename(columns={"outcome": "verdict"}).to_csv("unclear.csv", index=False)
    assert main(["inspect", "unclear.csv"]) == 0
    printed = capsys.readouterr().out
    assert "boolean" in printed and "Likely columns: 'verdict'" in printed
    assert main(["run", "unclear.csv", "--dry-run"]) == 2


def test_a_dry_run_counts_the_trials_and_fits_none(folder, capsys):
    assert main(["run", "--dry-run", "--methods", "samme,meboost", "--datasets", "glass,pima"]) == 0
    assert "15 trials to compute" in capsys.readouterr().out
    assert not (folder / ".skewbench" / "checkpoints").exists()


@pytest.mark.parametrize(
    ("what", "name"),
    [
        ("methods", "fsvm-hyp-exp"),
        ("datasets", "fsvm/satimage"),
        ("studies", "quick"),
        ("metrics", "mmcc"),
    ],
)
def test_list(capsys, what, name):
    assert main(["list", what]) == 0
    assert name in capsys.readouterr().out


@pytest.mark.parametrize("name", built_in_studies())
def test_built_in_studies_are_valid(name):
    assert {spec.method for spec in load_study(name).methods} <= set(METHODS)
