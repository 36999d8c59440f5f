"""An exported study runs anywhere, and gives the same scores."""

import subprocess

import pandas as pd
import pytest

from helpers import claims, skewbench
from skewbench.tasks.errors import InputError
from skewbench.tasks.report.study_folder import export_study
from skewbench.tasks.study_file import load_study
from skewbench.tasks.train.plan import make_plan
from skewbench.tasks.workspace import Workspace

SAMPLER = """
from imblearn.over_sampling import SMOTE
from sizes import BETA
from sklearn.metrics import fbeta_score

class Mine(SMOTE):
    pass

def f2(y_true, y_pred):
    return fbeta_score(y_true, y_pred, beta=BETA)
"""
STUDY = """
metric = "../lib/mine.py:f2"
datasets = [
    "glass1",
    {{ path = "{home}/a/claims.csv", name = "noisy", target = "outcome", label_noise = [0, 0.2] }},
    {{ path = "../b/claims.csv", test = "../b/later.csv", target = "outcome" }},
]
methods = [
    "{home}/other/mine.py:Model",
    "local.trees:Stump",
    {{ method = ["cart", "knn"], sampler = ["none", "../lib/mine.py:Mine"] }},
]
splitting = {{ repeats = 2 }}
"""


@pytest.fixture
def study(tmp_path, monkeypatch):
    home = tmp_path / "author"
    files = {
        "lib/mine.py": SAMPLER,
        "lib/sizes.py": "BETA = 2",
        "other/mine.py": "from sklearn.naive_bayes import GaussianNB as Model",
        "local/__init__.py": "",
        "local/trees.py": "from sklearn.tree import ExtraTreeClassifier as Stump",
        "a/claims.csv": claims().to_csv(index=False),
        "b/claims.csv": claims(seed=1).to_csv(index=False),
        "b/later.csv": claims(60, seed=2).to_csv(index=False),
        "studies/paper.toml": STUDY.format(home=home),
    }
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    monkeypatch.chdir(home)
    return home / "studies/paper.toml"


def test_the_folder_stands_alone(study, workspace, tmp_path, monkeypatch):
    before = export_study(str(study), out := tmp_path / "out", workspace, None, with_data=True)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "author").rename(tmp_path / "gone")
    after = make_plan(load_study(out / "study.toml"), Workspace.open(tmp_path / "new"))
    assert after.splits == before.splits
    assert after.study.name == "paper"
    assert [(w.title, w.seed_of(0)) for w in after.work] == [
        (w.title, w.seed_of(0)) for w in before.work
    ]
    subprocess.run(["sha256sum", "--quiet", "-c", "checksums.sha256"], cwd=out, check=True)
    assert f"pandas=={pd.__version__}\n" in (out / "requirements.txt").read_text()
    assert "pytest" not in (out / "requirements.txt").read_text()
    parts = pd.read_csv(out / "splits/claims.csv")["split 0"]
    assert parts.tolist() == ["train"] * 160 + ["test"] * 60
    noisy = pd.read_csv(next(out.glob("splits/noisy*0.2*")))["split 1"]
    assert noisy.str.startswith("train as").sum() == pytest.approx(0.2 * 128, abs=2)


def test_only_an_untouched_export_is_replaced(study, workspace, tmp_path):
    for with_data in (True, False):
        export_study(str(study), out := tmp_path / "out", workspace, None, with_data)
    assert not list(out.glob("data/**/*.csv"))
    assert "data/later.csv" in (out / "checksums.sha256").read_text()
    (out / "README.md").write_text("Dear reviewer")
    with pytest.raises(InputError, match="did not write"):
        export_study(str(study), out, workspace, None, with_data=True)


@pytest.mark.slow
def test_moved_and_run_in_a_new_workspace_it_gives_the_same_scores(study, tmp_path):
    home = study.parents[1]
    for arguments in (["run", study, "--jobs", 1], ["export", study, "--out", "folder"]):
        done = skewbench(*arguments, cwd=home)
        assert done.returncode == 0, done.stderr
    scores = (home / "results/paper/scores.csv").read_text()
    (home / "folder").rename(moved := tmp_path / "reviewer")
    home.rename(tmp_path / "gone")
    done = skewbench("run", "study.toml", "--jobs", 1, cwd=moved)
    assert done.returncode == 0 and " 0 reused" in done.stdout, done.stderr
    assert (moved / "results/paper/scores.csv").read_text() == scores
    assert ",f2," in scores
