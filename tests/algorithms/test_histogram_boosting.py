import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from helpers import blobs
from skewbench.algorithms.histogram_boosting import HistogramBoosting, coarsened

SETTINGS = {"class_weight": "balanced", "max_bins": 16, "max_iter": 20, "random_state": 0}


def test_levels_follow_the_weights():
    weights = np.array([1, 1, 1, 1, 1, 1, 9, 9.0])
    assert coarsened(np.arange(8.0), weights, 3).tolist() == [3, 3, 3, 3, 3, 6, 6, 7]


def test_it_is_scikit_learns_own_on_columns_of_few_values():
    X, y = blobs([200, 30], spread=2)
    X = X.round().clip(-7, 7)
    theirs = HistGradientBoostingClassifier(**SETTINGS).fit(X, y).predict_proba(X)
    np.testing.assert_array_equal(HistogramBoosting(**SETTINGS).fit(X, y).predict_proba(X), theirs)


def test_it_scores_as_scikit_learn_does_and_takes_new_rows_as_they_are():
    rng = np.random.default_rng(0)
    X = rng.lognormal(sigma=2, size=(8000, 2))  # so skewed that even cuts would lose the signal
    y = np.log(X).sum(axis=1) + 3 * rng.normal(size=len(X)) > 5
    ours, theirs = (
        kind(**SETTINGS).fit(X[::2], y[::2])
        for kind in (HistogramBoosting, HistGradientBoostingClassifier)
    )
    areas = [roc_auc_score(y[1::2], each.decision_function(X[1::2])) for each in (ours, theirs)]
    assert 0.8 < areas[1] < 0.9 and abs(areas[0] - areas[1]) < 0.01
    weights = (1 / np.bincount(y[::2]))[1 * y[::2]]
    coarse = np.column_stack([coarsened(column, weights, 16) for column in X[::2].T])
    assert (ours.predict(coarse) == ours.predict(X[::2])).mean() > 0.99
