"""An estimator that handles categories and gaps gets them as its library would from pandas."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.utils.class_weight import compute_sample_weight
from xgboost import XGBClassifier

from helpers import needs_catboost
from skewbench.tasks.methods.method import resolve
from skewbench.tasks.model.encoder import TableEncoder
from skewbench.tasks.split.division import Divider
from skewbench.tasks.study import Study
from skewbench.tasks.train.pipeline import TrainingData, fit_pipeline

RNG = np.random.default_rng(0)
TOWNS, AGES = RNG.integers(12, size=900), RNG.choice([20, 30, 40, np.nan], 900)
LABELS = 1 * ((TOWNS % 3 == 0) + np.isnan(AGES) + RNG.normal(0, 0.5, 900) > 1.2)
FRAME = pd.DataFrame({"age": AGES, "town": pd.Categorical([f"t{n}" for n in TOWNS])})
KINDS = {"age": "numeric", "town": "categorical"}
LIBRARIES = {
    "hist-gb": HistGradientBoostingClassifier(max_iter=5),
    "lightgbm": LGBMClassifier(n_estimators=5, n_jobs=1, verbose=-1),
    "xgboost": XGBClassifier(n_estimators=5, n_jobs=1, enable_categorical=True),
}


def fitted(workspace, **entry):
    study = Study(datasets=["glass"], methods=[entry])
    data = TrainingData(FRAME, KINDS, Divider(LABELS), ["no", "yes"], np.arange(2))
    return fit_pipeline(resolve(study.methods[0], study, [], workspace), {}, data, seed=0)


@pytest.mark.parametrize("name", LIBRARIES)
def test_a_booster_predicts_as_its_library_does_on_the_frame(workspace, name):
    ours = fitted(
        workspace, method=name, params={"max_iter" if name == "hist-gb" else "n_estimators": 5}
    )
    weights = compute_sample_weight("balanced", LABELS)
    theirs = LIBRARIES[name].fit(FRAME, LABELS, sample_weight=weights)
    np.testing.assert_allclose(ours.predict_proba(FRAME), theirs.predict_proba(FRAME), atol=1e-6)


@needs_catboost
def test_catboost_predicts_as_its_library_does_and_writes_no_file(workspace, tmp_path, monkeypatch):
    from catboost import CatBoostClassifier

    (folder := tmp_path / "empty").mkdir()
    monkeypatch.chdir(folder)
    ours = fitted(workspace, method="catboost", params={"options": {"bootstrap_type": "No"}})
    assert not any(folder.iterdir())
    frame = pd.DataFrame(ours["encode"].transform(FRAME)).set_axis([*"ab"], axis=1)
    frame = frame.astype({"b": int})
    theirs = CatBoostClassifier(100, random_seed=0, bootstrap_type="No", verbose=False)
    theirs.fit(frame, LABELS, ["b"], sample_weight=compute_sample_weight("balanced", LABELS))
    np.testing.assert_allclose(ours.predict_proba(FRAME), theirs.predict_proba(frame), atol=1e-6)
    assert ours["model"].model_.get_cat_feature_indices() == [1]
    unseen = ours.predict_proba(pd.DataFrame({"age": [np.nan], "town": ["Atlantis"]}))
    assert unseen.sum() == pytest.approx(1)


def test_behind_a_sampler_it_gets_a_column_for_each_category_and_no_gaps(workspace):
    pipeline = fitted(workspace, method="hist-gb", params={"max_iter": 5}, sampler="SMOTE")
    X = pipeline["encode"].transform(FRAME)
    assert X.shape[1] == 2 + 12 and not np.isnan(X).any()


def test_an_unseen_category_is_a_gap():
    encoder = TableEncoder(KINDS, as_codes=True).fit(FRAME, LABELS)
    X = encoder.transform(pd.DataFrame({"age": [np.nan, 30], "town": ["t0", "Atlantis"]}))
    assert np.isnan(X).tolist() == [[True, False], [False, True]]
