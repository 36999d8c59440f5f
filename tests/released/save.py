"""Saves what a release stores, for test_released.py. Run it with that release installed.

python save.py ARCHIVE.tar.xz
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from skewbench.tasks.model.storage import load_model
from skewbench.tasks.workspace import Workspace

# MLflow stores absolute paths, and the tests put their own folder in place of this one.
HOME = Path("/tmp/skewbench-fixture")
OWN_CLASS = "from sklearn.naive_bayes import GaussianNB\n\n\nclass Model(GaussianNB):\n    pass\n"
FAMILIES = """
datasets = ["two.csv", "three.csv"]
splitting = { repeats = 1, inner_folds = 2 }
methods = [
    { method = "auto", params = { budget = 0.1 } },
    { method = "whmboost-a", params = { n_estimators = 4 } },
    { method = "whmboost-binary", params = { n_estimators = 4 } },
    { method = "smoteboost", params = { n_estimators = 3 } },
    { method = "meboost", params = { n_estimators = 3 } },
    { method = "self-paced", params = { n_estimators = 3 } },
    { method = "fsvm-kernel-mean", params = { Cs = [2, 8], gammas = [0.01], refine = false } },
    { method = "samme", params = { n_estimators = 3 } },
    { method = "gradientboost", params = { n_estimators = 3 } },
    { method = "balanced-forest", params = { n_estimators = 3 } },
    { method = "easy-ensemble", params = { n_estimators = 2, estimator__n_estimators = 2 } },
    { method = "hist-gb", params = { max_iter = 3 } },
    { method = "lightgbm", params = { n_estimators = 3 } },
    { method = "logistic", sampler = "SMOTE", search = { C = [0.1, 1] }, tune_threshold = true },
    { name = "sampled-svm", method = "dec", sampler = "AverageSizeBalancer", search = { C = [4] } },
    { name = "no-probabilities", method = "sklearn.svm:LinearSVC" },
    { name = "own-class", method = "own_class.py:Model" },
]
"""
WEEKLY = """
datasets = ["two.csv"]
splitting = { repeats = 3 }
methods = ["logistic", { method = "rusboost", params = { n_estimators = 3 } }]
"""


def table(n_rows, n_classes, seed):
    """A column of each kind, with gaps and more categories than get a column each."""
    rng = np.random.default_rng(seed)
    label = rng.choice(n_classes, n_rows, p=[[0.75, 0.25], [0.6, 0.25, 0.15]][n_classes - 2])
    words = [" ".join(f"w{n}" for n in rng.integers(30, size=4) + 4 * each) for each in label]
    return pd.DataFrame(
        {
            "amount": (rng.normal(size=n_rows) + label).round(3),
            "age": np.where(rng.random(n_rows) < 0.1, np.nan, rng.integers(18, 80, n_rows)),
            "region": rng.choice(["north", "None", "Zürich"], n_rows),
            "town": [f"town-{n}" for n in rng.integers(45, size=n_rows)],
            "urgent": rng.choice(["yes", "no"], n_rows),
            "filed": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(rng.integers(300, size=n_rows), "D"),
            "notes": words,
            "label": np.array(["paid", "fraud", "held"])[label],
        }
    )


def run(*arguments):
    subprocess.run([sys.executable, "-P", "-m", "skewbench", "run", *arguments], check=True)


def save_models(rows):
    Path("families.toml").write_text(FAMILIES)
    Path("own_class.py").write_text(OWN_CLASS)
    run("families.toml", "--workspace", "scratch", "--out", "scratch/out")
    workspace, expected = Workspace.open("scratch"), {}
    Path("models").mkdir()
    for evaluation in workspace.load_run(workspace.runs()[0].id).evaluations:
        if (training := evaluation.training).model:
            path = Path("models", f"{training.method}-on-{training.dataset}.zip")
            # Unpacked, so that the archive can compress the models together.
            with zipfile.ZipFile(workspace.checkpoint(training.model.key)) as checkpoint:
                source = zipfile.ZipFile(checkpoint.open("payload"))
                with zipfile.ZipFile(path, "w") as plain:
                    for name in source.namelist():
                        plain.writestr(name, source.read(name))
            expected[path.name] = load_model(path, trust=True).predict_table(rows).to_dict("list")
    Path("expected.json").write_text(json.dumps(expected))


def save_workspace():
    Path("weekly.toml").write_text(WEEKLY)
    for seed in ("0", "1"):
        run("weekly.toml", "--seed", seed)
    for folder in ("prefect", "locks"):
        shutil.rmtree(Path(".skewbench", folder))


if __name__ == "__main__":
    archive = Path(sys.argv[1]).resolve()
    HOME.mkdir()
    os.chdir(HOME)
    table(140, 2, 0).to_csv("two.csv", index=False)
    table(140, 3, 1).to_csv("three.csv", index=False)
    table(12, 3, 2).to_csv("new.csv", index=False)
    save_models(pd.read_csv("new.csv", dtype=str, keep_default_na=False))
    save_workspace()
    kept = [".skewbench", "models", "results/weekly", "expected.json", "weekly.toml"]
    with tarfile.open(archive, "w:xz") as packed:
        for name in [*kept, "two.csv", "new.csv"]:
            packed.add(name)
    shutil.rmtree(HOME)
