import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss, matthews_corrcoef

from skewbench.algorithms import AutoImbalanceClassifier
from skewbench.algorithms.auto.pool import Pool
from skewbench.algorithms.metrics import gmean


def test_it_is_calibrated_and_near_the_best_rule_for_its_metric():
    rng = np.random.default_rng(0)
    y = (rng.random(21_000) < 0.07).astype(int)
    X = rng.normal(size=(len(y), 2)) + np.outer(y, [2, 0])
    train, test = slice(1000), slice(1000, None)
    truth = expit(2 * X[test, 0] - 2 + np.log(0.07 / 0.93))
    for metric, score in {"gmean": gmean, "mcc": matthews_corrcoef}.items():
        model = AutoImbalanceClassifier(metric, budget=0.5, random_state=0).fit(X[train], y[train])
        best = max(score(y[test], 1 * (truth > cut)) for cut in (0.07, 0.2, 0.3, 0.4))
        assert score(y[test], model.predict(X[test])) > best - 0.04
    assert log_loss(y[test], model.predict_proba(X[test])) < log_loss(y[test], truth) + 0.015


def test_the_pool_trusts_a_good_member_only_on_enough_rows():
    def weights(n_rare):
        rng, y = np.random.default_rng(0), np.repeat([0, 1], [2000, n_rare])
        chances = expit([4 * y - 2 + 2 * rng.normal(size=len(y)), rng.normal(size=len(y))])
        return Pool.fit(np.stack([1 - chances, chances], axis=-1), y, np.ones(2)).weights

    assert weights(2000)[1] < 0.1 * weights(2000)[0]
    assert weights(3)[1] > 0.6 * weights(3)[0]


def test_equally_good_members_are_weighted_as_they_are_trusted():
    rng, y = np.random.default_rng(0), np.repeat([0, 1], [500, 20])
    chances = expit(np.tile(2 * y - 1 + rng.normal(size=len(y)), (2, 1)))
    pool = Pool.fit(np.stack([1 - chances, chances], axis=-1), y, np.array([3.0, 1.0]))
    assert pool.weights[0] == pytest.approx(3 * pool.weights[1], rel=1e-3)


def test_members_that_add_nothing_are_left_out():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 4))
    y = rng.random(4000) < np.where(X[:, 0] > 0.5, 0.7, 0.1)  # one threshold, and noise
    model = AutoImbalanceClassifier(budget=0.5, cv=2, random_state=0).fit(X, y)
    weights = model.member_weights_
    assert len(model.members_) == len(weights) < 7 and "boosting" in weights
