"""A model's folder predicts where skewbench is not installed."""

import json
import os
import signal
import socket
import subprocess
import sys
import zipfile
from contextlib import suppress

import httpx
import numpy as np
import pytest

from helpers import claims, evaluated, ingested, wait_for
from skewbench.cli import main
from skewbench.tasks.export.model_folder import save_model_folder
from skewbench.tasks.model.storage import TRUST_VARIABLE, load_model

ROWS = claims(20, seed=1).astype({"filed": "str"})
OWN_CLASS = """
from skewbench.algorithms import WHMBoostClassifier

class Model(WHMBoostClassifier):
    pass
"""
# As if skewbench were not installed, but for a copy that the folder puts on the path.
WITHOUT_OURS = """
import importlib.machinery, json, sys
import mlflow, pandas as pd

class OnlyCarried:
    def find_spec(self, name, path=None, target=None):
        assert name not in ("prefect", "openml")
        if name.partition(".")[0] == "skewbench":
            spec = importlib.machinery.PathFinder.find_spec(name, path or sys.path[:1])
            if spec is None:
                raise ModuleNotFoundError(name)
            return spec

sys.meta_path.insert(0, OnlyCarried())
"""
PREDICT = """
for folder in sys.argv[1:]:
    table = mlflow.pyfunc.load_model(folder).predict(pd.read_csv("rows.csv"), {"output": "table"})
    print(json.dumps(table["probability_fraud"].tolist()))
"""


@pytest.fixture
def export(workspace, tmp_path):
    def export(method, name="model"):
        dataset = ingested(claims(), workspace)
        training = evaluated(dataset, method, workspace, repeats=1).training
        save_model_folder(tmp_path / name, dataset, training, workspace)
        return tmp_path / name

    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    return export


def expected(folder):
    return load_model(folder, trust=True).predict_table(ROWS)["probability_fraud"]


def python(script, *folders, **variables):
    return subprocess.run(
        [sys.executable, "-c", script, *folders],
        cwd=folders[0].parent,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )


def assert_answers(done, *folders):
    assert done.returncode == 0, done.stderr
    for line, folder in zip(done.stdout.splitlines(), folders, strict=True):
        np.testing.assert_allclose(json.loads(line), expected(folder), atol=1e-6)


def test_a_folder_needs_only_the_libraries_that_it_uses(export):
    folder = export("logistic")
    names = {line.partition("==")[0] for line in (folder / "requirements.txt").read_text().split()}
    assert {"mlflow", "scikit-learn", "skops"} <= names
    assert not names & {"skewbench", "prefect", "openml", "numba", "matplotlib"}
    assert "skewbench" not in (folder / "conda.yaml").read_text()
    assert_answers(python(WITHOUT_OURS + PREDICT, folder), folder)


def test_the_command_runs_none_of_a_folders_code(export, tmp_path):
    folder = export("logistic")
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')"
    (folder / "code" / "skewbench_model_loader.py").write_text(trap)
    with zipfile.ZipFile(folder / "code" / "skewbench.zip", "w") as archive:
        archive.writestr("skewbench/__init__.py", trap)
    assert main(["predict", str(folder), str(tmp_path / "rows.csv")]) == 0
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_each_family_of_methods_and_a_users_class_predict_from_the_carried_code(export, tmp_path):
    (tmp_path / "own.py").write_text(OWN_CLASS)
    sampled = {"method": "logistic", "sampler": "SMOTE", "tune_threshold": True}
    methods = ["auto", "whmboost-a", "fsvm-hyp-exp", "self-paced", "hist-gb", sampled]
    folders = [export(method, f"model-{at}") for at, method in enumerate(methods)]
    own = export(f"{tmp_path}/own.py:Model", "own")
    assert "skewbench" not in (own / "requirements.txt").read_text()
    assert TRUST_VARIABLE in python(WITHOUT_OURS + PREDICT, own).stderr
    done = python(WITHOUT_OURS + PREDICT, *folders, own, **{TRUST_VARIABLE: "1"})
    assert_answers(done, *folders, own)


@pytest.mark.slow
def test_another_skewbench_is_passed_over_unless_it_is_in_use(export, tmp_path):
    folder = export("logistic")
    (tmp_path / "skewbench").mkdir()
    (tmp_path / "skewbench" / "__init__.py").write_text("")
    assert_answers(python(WITHOUT_OURS + PREDICT, folder), folder)
    done = python(f"{WITHOUT_OURS}import skewbench{PREDICT}", folder)
    assert "has imported a skewbench that cannot read" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("method", ["auto", "whmboost-a", "fsvm-hyp-exp"])
def test_mlflow_serves_a_folder_from_its_own_requirements(export, tmp_path, method):
    folder, clean = export(method), tmp_path / "clean"
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--python", sys.executable, clean], check=True)
    install = [*uv, "pip", "install", "--python", clean, "-r"]
    subprocess.run([*install, folder / "requirements.txt"], check=True)
    assert not [*clean.glob("lib/*/site-packages/skewbench*"), *clean.glob("lib/*/*/prefect")]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    server = subprocess.Popen(
        ["mlflow", "models", "serve", "-m", folder, "--port", str(port), "--env-manager", "local"],
        cwd=tmp_path,
        env=variables | {"PATH": f"{clean / 'bin'}{os.pathsep}{os.environ['PATH']}"},
        start_new_session=True,
    )
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60)

    def is_up():
        assert server.poll() is None
        with suppress(httpx.TransportError):
            return client.get("/ping").is_success

    def post(text):
        return client.post("/invocations", content=text, headers={"Content-Type": "text/csv"})

    try:
        wait_for(is_up, 600)
        rows = json.loads(ROWS.to_json(orient="records"))
        body = {"dataframe_records": rows, "params": {"output": "table"}}
        table = client.post("/invocations", json=body).json()["predictions"]
        found = [row["probability_fraud"] for row in table]
        np.testing.assert_allclose(found, expected(folder), atol=1e-9)
        labels = post(ROWS.to_csv(index=False)).json()["predictions"]
        assert labels == [row["prediction"] for row in table]
        refusal = post(ROWS.assign(amount="12kg").to_csv(index=False))
        assert refusal.status_code == 400 and "column 'amount' holds '12kg'" in refusal.text
    finally:
        client.close()
        os.killpg(server.pid, signal.SIGTERM)
        server.wait()
