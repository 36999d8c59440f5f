"""AdaCost and RHSBoost, against their formulas over scikit-learn's trees and imbalanced-learn."""

import numpy as np
import pytest
from imblearn.over_sampling import RandomOverSampler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from helpers import blobs
from skewbench.algorithms import AdaCostClassifier, RHSBoostClassifier
from skewbench.algorithms.boosting import rhsboost
from skewbench.tasks.methods.baselines import smote_bagging, under_bagging


def plain_adacost(X, y, rounds, vote):
    """Figure 1 of the paper, with labels of -1 and 1."""
    sign, cost = 2 * y - 1, np.where(y == 1, 1, y.sum() / (1 - y).sum())
    weights, alphas, total = cost / cost.sum(), [], np.zeros(len(y))
    for _ in range(rounds):
        h = DecisionTreeClassifier(max_depth=1).fit(X, sign, sample_weight=weights).predict(X)
        u = sign * h * np.where(h == sign, -0.5 * cost + 0.5, 0.5 * cost + 0.5)
        r = weights @ (u if vote == "margin" else sign * h)
        alphas.append(0.5 * np.log((1 + r) / (1 - r)))
        weights = weights * np.exp(-alphas[-1] * u)
        weights /= weights.sum()
        total += alphas[-1] * h
    return alphas, total > 0


@pytest.mark.parametrize("vote", ["error", "margin"])
def test_adacost_follows_its_formulas(vote):
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], [270, 30])
    X = rng.normal(size=(300, 3)) + 2.2 * y[:, None]
    alphas, predicted = plain_adacost(X, y, 6, vote)
    model = AdaCostClassifier(6, max_depth=1, vote=vote, random_state=0).fit(X, y)
    assert min(alphas) > 0
    assert model.estimator_weights_ == pytest.approx(alphas)
    assert (model.predict(X) == predicted).all()


def test_rose_spreads_as_imbalanced_learns_does():
    X, y = blobs([1, 60], n_features=3)  # its n counts the rows of every class
    sampler = RandomOverSampler(sampling_strategy={1: 40_000}, shrinkage=1, random_state=0)
    theirs = sampler.fit_resample(X, y)[0][len(X) :]
    ours = rhsboost.rose(X[y == 1], len(theirs), np.ones(3, bool), np.random.default_rng(0))
    assert ours.mean(axis=0) == pytest.approx(theirs.mean(axis=0), abs=0.03)
    assert ours.std(axis=0) == pytest.approx(theirs.std(axis=0), rel=0.02)
    assert (ours.std(axis=0) > 1.1 * X[y == 1].std(axis=0)).all()


def test_rhsboost_smooths_a_balanced_under_sample_and_keeps_categories(monkeypatch):
    X, y = blobs([180, 20], spread=1)
    X, calls, rose = np.column_stack([X, np.arange(200) % 2]), [], rhsboost.rose

    def watched(rows, *rest):
        calls.append((rows, rose(rows, *rest)))
        return calls[-1][1]

    monkeypatch.setattr(rhsboost, "rose", watched)
    model = RHSBoostClassifier(4, categorical_features=[2], random_state=0).fit(X, y)
    assert [(len(rows), len(drawn)) for rows, drawn in calls] == [(20, 100)] * 8
    assert all(set(drawn[:, 2]) <= {0, 1} for _, drawn in calls)
    first = next(model.staged_predict_proba(X)).argmax(axis=1)
    assert model.estimator_errors_[0] == pytest.approx((first != y).mean())
    # The first round's mistakes hold half of the weight, so the second draws them often.
    assert np.isin(calls[2][0][:, 0], X[first != y, 0]).mean() > 2 * (first != y)[y == 0].mean()


@pytest.mark.parametrize("kind", [AdaCostClassifier, RHSBoostClassifier])
def test_conventions(kind):
    reason = "costs and draws follow the number of rows"
    failing = {"check_sample_weight_equivalence_on_dense_data": reason}
    check_estimator(kind(8), expected_failed_checks=failing)


@pytest.mark.parametrize("make", [smote_bagging, under_bagging])
@pytest.mark.parametrize("rare", [2, 20])
def test_each_bag_is_balanced_even_with_a_tiny_class(make, rare):
    X, y = blobs([100, rare])
    model = make().set_params(n_estimators=20, random_state=0).fit(X, y)
    shares = [bag[-1].tree_.value[0, 0] for bag in model.estimators_]
    assert all(each.tolist() in ([0.5, 0.5], [1.0]) for each in shares)
    assert (model.predict_proba(X[y == 1])[:, 1] > 0.3).all()


def test_rhsboost_names_a_category_column_that_is_not_there():
    with pytest.raises(ValueError, match="column numbers below 2"):
        RHSBoostClassifier(categorical_features=[2]).fit([[0, 1], [1, 0], [2, 1]], [0, 0, 1])
