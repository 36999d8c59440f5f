import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.metrics import balanced_accuracy_score

from helpers import claims, evaluated, ingested, needs_catboost
from skewbench.cli import main
from skewbench.tasks.errors import InputError
from skewbench.tasks.export.model_folder import save_model_folder
from skewbench.tasks.model.storage import load_model
from skewbench.tasks.workspace import Workspace

TABLE = claims().assign(code=np.tile(["01", "02", "x"], 54)[:160])


@pytest.fixture
def saved(workspace, tmp_path):
    def save(method, frame=TABLE):
        training = evaluated(ingested(frame, workspace), method, workspace, repeats=1).training
        (path := tmp_path / "model.zip").write_bytes(workspace.payload(training.model.key))
        return path

    return save


@pytest.mark.parametrize(
    "method",
    [
        *("auto", "whmboost-a", "meboost", "dec", "samme", "gradientboost", "balanced-forest"),
        *("easy-ensemble", "self-paced", "hist-gb", "lightgbm", "xgboost"),
        pytest.param("catboost", marks=needs_catboost),
        "sklearn.svm:LinearSVC",
        {"method": "logistic", "sampler": "SMOTE", "tune_threshold": True},
    ],
    ids=str,
)
def test_a_built_in_model_loads_without_trust(saved, method):
    predicted = load_model(saved(method)).predict_table(TABLE)["prediction"]
    assert balanced_accuracy_score(TABLE["outcome"], predicted) > 0.8  # one class alone gives 0.5


def test_a_model_folder_takes_nothing_from_the_working_folder(workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("uv.lock", "pyproject.toml"):
        (tmp_path / name).write_text("# private")
    dataset = ingested(TABLE, workspace)
    training = evaluated(dataset, "logistic", workspace, repeats=1).training
    save_model_folder(tmp_path / "model", dataset, training, workspace)
    files = [path for path in (tmp_path / "model").rglob("*") if path.is_file()]
    assert files and not any(b"# private" in path.read_bytes() for path in files)


def test_raw_rows_may_come_in_any_order_and_form(saved):
    model = load_model(saved("logistic"))
    rows = TABLE[TABLE["code"] != "x"]
    reread = pd.read_csv(io.StringIO(rows.to_csv(index=False))).assign(extra=1).iloc[:, ::-1]
    assert reread["code"].dtype == int
    expected = model.predict_table(rows).reset_index(drop=True)
    pd.testing.assert_frame_equal(model.predict_table(reread), expected)
    odd = model.predict_table(rows.head(1).assign(region="Mars", age=None, filed=None))
    assert odd.filter(like="probability").sum(axis=1).item() == pytest.approx(1)
    with pytest.raises(InputError, match=r"needs the column 'age'\. Did you mean 'ages'"):
        model.predict_table(rows.rename(columns={"age": "ages"}))


def test_formulas_stay_text_in_csv_and_exact_in_parquet(saved, tmp_path):
    frame = TABLE.replace({"outcome": {"fraud": "=1+1", "None": "-1"}})
    frame.to_csv(tmp_path / "new.csv", index=False)
    command = ["predict", str(saved("logistic", frame)), str(tmp_path / "new.csv"), "--out"]
    assert (
        main([*command, str(tmp_path / "p.csv")])
        == main([*command, str(tmp_path / "p.parquet")])
        == 0
    )
    assert set(pd.read_csv(tmp_path / "p.csv")["prediction"]) == {"'=1+1", "-1"}
    assert set(pd.read_parquet(tmp_path / "p.parquet")["prediction"]) == {"=1+1", "-1"}
    assert main([*command, str(tmp_path / "new.csv")]) == 2


def test_a_users_own_class_loads_only_when_trusted(saved, tmp_path):
    source = "from sklearn.naive_bayes import GaussianNB\nclass Model(GaussianNB):\n    pass\n"
    (tmp_path / "own_class.py").write_text(source)
    path = saved(f"{tmp_path}/own_class.py:Model")
    with pytest.raises(InputError, match="--trust"):
        load_model(path)
    assert type(load_model(path, trust=True).classifier.estimator).__name__ == "Model"


@pytest.mark.parametrize(
    ("version", "message"), [(1, "not allowed"), (2, "not allowed"), (3, "format 3")]
)
def test_foreign_types_and_newer_formats_are_refused(tmp_path, version, message):
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as archive:
        archive.writestr("format.json", json.dumps({"format": version}))
        archive.writestr("model.skops", skops.io.dumps([json.loads]))
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "model.zip")


def test_a_newer_workspace_is_refused(workspace):
    (workspace.root / "workspace.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="format 2"):
        Workspace.open(workspace.root)


@pytest.mark.parametrize(("method", "can_predict"), [("fit", True), ("predict_proba", False)])
def test_another_pythons_bytecode_is_never_run(saved, tmp_path, method, can_predict):
    (tmp_path / "own_method.py").write_text(
        "from sklearn.naive_bayes import GaussianNB\nclass Model(GaussianNB):\n"
        f"    def {method}(self, *rows):\n        return super().{method}(*rows)\n"
    )
    path, older = saved(f"{tmp_path}/own_method.py:Model"), tmp_path / "older.zip"
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(older, "w") as copy:
        copy.writestr("format.json", json.dumps({"format": 2, "python": "3.11"}))
        copy.writestr("model.pickle", source.read("model.pickle"))
    expected, model = (
        load_model(path, trust=True).predict_table(TABLE),
        load_model(older, trust=True),
    )
    if can_predict:
        pd.testing.assert_frame_equal(model.predict_table(TABLE), expected)
    else:
        with pytest.raises(InputError, match=r"'predict_proba'.*another version of Python"):
            model.predict_table(TABLE)
