"""KEEL's partitions, a given test file, and label noise."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from helpers import blobs, claims, evaluated, ingested
from skewbench.tasks.errors import InputError
from skewbench.tasks.ingest.store import ingest, load_table
from skewbench.tasks.split.splits import Split, draw_splits, load_labels
from skewbench.tasks.study import DatasetSpec, Splitting
from skewbench.tasks.study_file import anchored, validated

HEADER = (
    "@relation toy\n@attribute a real\n@attribute b real\n@attribute Class {positive, negative}\n"
)


@pytest.fixture
def toy(tmp_path):
    """Five folds, with repeated rows, and training files in an order of their own."""
    X, y = blobs([80, 20], spread=4)
    lines = np.array([f"{a:.2f}, {b:.2f}, " for a, b in X]) + np.where(y, "positive", "negative")
    lines[:6] = lines[6]
    (folder := tmp_path / "toy").mkdir()
    for fold, (train, test) in enumerate(StratifiedKFold(shuffle=True, random_state=0).split(X, y)):
        for part, rows in (("tra", train[::-1]), ("tst", test)):
            text = HEADER + "@data\n" + "\n".join(lines[rows])
            (folder / f"toy-5-{fold + 1}{part}.dat").write_text(text)
    return folder


def plain_read(path):
    table = pd.read_csv(io.StringIO(path.read_text().partition("@data")[2]), header=None)
    return table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].str.strip() == "positive"


def splits_of(dataset, workspace, **plan):
    digests = draw_splits(dataset, Splitting(**plan), 0, workspace).digests
    return [Split.from_bytes(workspace.split(each).read_bytes()) for each in digests]


def assert_as_a_plain_loop(folder, workspace):
    found = evaluated(ingest(DatasetSpec(keel=folder), workspace), "knn", workspace).scores
    assert list(found["mauc"]) == [0, 1, 2, 3, 4]
    for fold in range(5):
        files = (folder / f"{folder.name}-5-{fold + 1}{part}.dat" for part in ("tra", "tst"))
        training, (X, y) = map(plain_read, files)
        model = make_pipeline(StandardScaler(), KNeighborsClassifier()).fit(*training)
        auc = roc_auc_score(y, model.predict_proba(X)[:, 1])
        accuracy = balanced_accuracy_score(y, model.predict(X))
        assert found["mauc"][fold] == pytest.approx(auc, abs=1e-12)
        assert found["balanced_accuracy"][fold] == pytest.approx(accuracy, abs=1e-12)


@pytest.mark.parametrize("name", ["ecoli1", "new-thyroid1", "yeast4"])
def test_official_partitions_score_as_in_a_plain_loop(name, data_dir, workspace):
    assert_as_a_plain_loop(data_dir / "keel" / name, workspace)


def test_folds_are_used_row_for_row_even_if_a_training_file_has_rows_of_its_own(toy, workspace):
    assert ingest(DatasetSpec(keel=toy), workspace).rows == 100
    with (toy / "toy-5-2tra.dat").open("a") as file:
        file.write("\n9.5, 9.5, positive")
    dataset = ingest(DatasetSpec(keel=toy), workspace)
    table = load_table(dataset, workspace)[["a", "b"]].to_numpy()
    for fold, split in enumerate(splits_of(dataset, workspace), 1):
        assert np.array_equal(table[split.train], plain_read(toy / f"toy-5-{fold}tra.dat")[0])
        assert np.array_equal(table[split.test], plain_read(toy / f"toy-5-{fold}tst.dat")[0])
    assert "1 row that no other fold tests" in dataset.findings[0].message
    assert_as_a_plain_loop(toy, workspace)


def test_fold_files_are_not_data_sets_but_their_folder_is(toy, workspace):
    with pytest.raises(InputError, match=r"folds of one data set.*keel = "):
        validated({"datasets": [str(path) for path in toy.iterdir()]})
    (spec,) = anchored(validated({"datasets": [{"path": "toy"}]}), toy.parent).datasets
    assert ingest(spec, workspace).given_splits == 5
    (toy / "toy-5-4tst.dat").unlink()
    with pytest.raises(InputError, match=r"lacks 'toy-5-4tst\.dat'"):
        ingest(spec, workspace)


def test_a_test_file_is_the_only_split(workspace, tmp_path):
    table, test = claims(), tmp_path / "test.parquet"
    table.loc[[3, 130], "outcome"] = np.nan
    table[120:][table.columns[::-1]].to_parquet(test)
    dataset = ingested(table[:120], workspace, target="outcome", test=test)
    (split,) = splits_of(dataset, workspace)
    amounts = load_table(dataset, workspace)["amount"]
    assert amounts[split.test].tolist() == table["amount"][120:].drop(130).tolist()
    assert amounts[split.train].tolist() == table["amount"][:120].drop(3).tolist()
    assert dataset.columns == ingested(table, workspace, target="outcome").columns
    table[120:].drop(columns="age").to_parquet(test)
    with pytest.raises(InputError, match=r"test\.parquet: It lacks the columns 'age'"):
        ingested(table[:120], workspace, target="outcome", test=test)


def test_noise_flips_a_share_of_each_class_among_training_rows_only(workspace):
    X, y = blobs([500, 250, 125])
    table = pd.DataFrame(X, columns=["a", "b"]).assign(label=y)
    datasets = [ingested(table, workspace, target="label", label_noise=s) for s in (0, 0.1, 0.3)]
    labels = load_labels(datasets[0], workspace)
    clean, low, high = (splits_of(each, workspace, repeats=1)[0] for each in datasets)
    assert clean.labels is None
    for split, share in ((low, 0.1), (high, 0.3)):
        assert np.array_equal(split.test, clean.test)
        assert np.array_equal(split.labels[split.test], labels[split.test])
        flips = np.bincount(labels[split.labels != labels])
        assert flips == pytest.approx(share * np.bincount(labels[split.train]))
    assert np.array_equal(*(each.labels[low.labels != labels] for each in (low, high)))


def test_a_method_learns_the_flipped_labels_and_is_scored_on_the_true_ones(workspace):
    X, y = blobs([600, 200], spread=0.1)
    table = pd.DataFrame(X, columns=["a", "b"]).assign(label=y)
    dataset = ingested(table, workspace, target="label", label_noise=0.3)
    nearest, many = (
        evaluated(dataset, {"method": "knn", "params": {"n_neighbors": k}}, workspace)
        for k in (1, 75)
    )
    assert nearest.mean("balanced_accuracy") == pytest.approx(0.7, abs=0.07)
    assert many.mean("balanced_accuracy") == 1


def test_each_level_of_noise_is_a_data_set():
    study = validated({"datasets": [{"catalogue": "pima", "label_noise": [0, 0.2]}]})
    assert [spec.title for spec in study.datasets] == ["pima (noise 0)", "pima (noise 0.2)"]
    with pytest.raises(InputError, match="label_noise"):
        validated({"datasets": [{"catalogue": "pima", "label_noise": [0, 20]}]})
