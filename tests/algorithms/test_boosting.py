import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from helpers import blobs
from skewbench import algorithms
from skewbench.algorithms import BinaryWHMBoostClassifier, WHMBoostClassifier
from skewbench.algorithms.boosting.learners import SVMLearner
from skewbench.algorithms.boosting.loop import samme_vote
from skewbench.algorithms.boosting.self_paced import harmonised_sample
from skewbench.algorithms.boosting.tree import SortedColumns, Tree, grow_tree
from skewbench.algorithms.fallback import FallbackWarning

BOOSTERS = [getattr(algorithms, name) for name in algorithms.__all__ if "Boost" in name]


@pytest.mark.parametrize("seed", range(20))
def test_the_tree_splits_as_scikit_learns_does(seed):
    rng = np.random.default_rng(seed)
    X, y = blobs([300, 200, 80][: 2 + seed % 2], spread=4, n_features=5, seed=seed)
    X = (X.round() if seed % 3 == 0 else X).astype(np.float32)
    weights, depth = rng.exponential(size=len(y)) * (rng.random(len(y)) > 0.2), 1 + seed % 6
    ours = grow_tree(X, SortedColumns(X[:400]), y, weights, depth, rng)
    theirs = DecisionTreeClassifier(max_depth=depth, random_state=0).fit(X, y, weights)
    # Where features tie, each picks its own; they still part the training rows alike.
    np.testing.assert_array_equal(ours.predict(X)[weights > 0], theirs.predict(X)[weights > 0])
    assert (ours.features[0], ours.thresholds[0]) == (
        theirs.tree_.feature[0],
        theirs.tree_.threshold[0],
    )
    np.testing.assert_array_equal(Tree.from_sklearn(theirs).predict(X), theirs.predict(X))


def test_with_nothing_to_resample_it_is_samme():
    X, y = blobs([60, 60, 60], spread=3)
    ours = WHMBoostClassifier(8, svm_share=0, max_depth=1, random_state=0).fit(X, y)
    theirs = AdaBoostClassifier(n_estimators=8).fit(X, y)
    np.testing.assert_allclose(ours.estimator_errors_, theirs.estimator_errors_)
    np.testing.assert_allclose(ours.estimator_weights_, theirs.estimator_weights_)
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))


def test_each_svm_round_is_svc_on_that_rounds_rows():
    rng = np.random.default_rng(0)
    X, y = blobs([80, 40, 15], spread=2)
    learner = SVMLearner(X, 3, C=2, gamma=0.3, spare=12, memory_mb=100)
    for count in (10, 0, 40, 25):
        synthetic, labels = X[-count - 1 : -1] + 0.1, np.append(y, y[-count - 1 : -1])
        weights = rng.exponential(size=len(labels)) * (rng.random(len(labels)) > 0.3) / 100
        rows, used = np.vstack([X, synthetic]), weights > 0
        svc = SVC(C=2, gamma=0.3, break_ties=True)
        svc.fit(rows[used], labels[used], weights[used] / weights[used].mean())
        np.testing.assert_array_equal(
            learner.fit(synthetic, labels, weights, rng)[1], svc.predict(X)
        )


def test_votes():
    assert samme_vote(0.25, 3, 100) == pytest.approx(np.log(3) + np.log(2))
    assert samme_vote(0.0, 2, 100) == pytest.approx(np.log(199))
    assert samme_vote(0.5, 2, 100) == samme_vote(0.8, 4, 100) == 0


@pytest.mark.parametrize("booster", BOOSTERS)
def test_far_apart_classes_get_perfect_scores(booster):
    X = np.random.default_rng(0).normal(size=(60, 2)) + np.repeat([0, 20], [50, 10])[:, None]
    y = np.repeat(["many", "few"], [50, 10])
    assert booster(random_state=0).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("booster", BOOSTERS)
def test_a_constant_feature_gives_the_priors_and_says_so(booster):
    with pytest.warns(FallbackWarning) as caught:
        model = booster(random_state=0).fit(np.ones((20, 1)), [0] * 2 + [1] * 18)
    assert any("priors" in str(each.message) for each in caught)
    np.testing.assert_allclose(model.predict_proba([[1]]), [[0.1, 0.9]])


@pytest.mark.parametrize("booster", BOOSTERS)
def test_zero_weight_is_the_same_as_absence(booster):
    X, y = blobs([50, 10, 20], spread=3)
    kept = (y != 1) & (np.arange(len(y)) != 3)
    weighted = booster(6, random_state=0).fit(X, y, sample_weight=kept).predict_proba(X)
    without = booster(6, random_state=0).fit(X[kept], y[kept]).predict_proba(X)
    np.testing.assert_array_equal(weighted, np.insert(without, 1, 0, axis=1))


def test_validation_scores_are_those_of_separate_fits():
    X, y = blobs([150, 60, 30], spread=3)
    train, held, shares = slice(0, None, 2), slice(1, None, 2), [0.2, 0.4, 0.9]
    model = WHMBoostClassifier(8, svm_share=shares, selection="mauc", max_depth=2, random_state=1)
    scores = model.fit(X[train], y[train], X_val=X[held], y_val=y[held]).validation_scores_["mauc"]
    for share, own_scores in zip(shares, scores, strict=True):
        alone = WHMBoostClassifier(8, svm_share=share, max_depth=2, random_state=1)
        staged = alone.fit(X[train], y[train]).staged_predict_proba(X[held])
        expected = [roc_auc_score(y[held], each, multi_class="ovo") for each in staged]
        np.testing.assert_allclose(own_scores, expected)
    best = roc_auc_score(y[held], model.predict_proba(X[held]), multi_class="ovo")
    assert best == pytest.approx(scores.max())


def test_the_selected_settings_are_refitted_on_all_rows():
    X, y = blobs([100, 40, 20], spread=3)
    model = WHMBoostClassifier(12, svm_share=[0.1, 0.8], selection="mmcc", random_state=0).fit(X, y)
    refit = WHMBoostClassifier(random_state=0, **model.best_params_).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X), refit.predict_proba(X))


def test_binary_sampler_chances_may_sum_to_less_than_one():
    model, rng = (
        BinaryWHMBoostClassifier(undersample_share=0.2, balance_share=0.5),
        np.random.default_rng(0),
    )
    draws = [tuple(model._plan(np.array([9000, 1000]), rng)) for _ in range(3000)]
    assert draws.count((1000, 1000)) / 3000 == pytest.approx(0.2, abs=0.03)
    assert draws.count((9000, 1000)) / 3000 == pytest.approx(0.3, abs=0.03)
    with pytest.raises(ValueError, match="undersample_share"):
        model.set_params(balance_share=0.9).fit(*blobs([9, 5]))


def test_rusboost_carries_on_after_a_poor_round():
    X, y = blobs([200, 8], spread=8)
    votes = algorithms.RUSBoostClassifier(40, random_state=0).fit(X, y).estimator_weights_
    assert len(votes) == 40
    assert votes[np.flatnonzero(votes == 0)[0] :].any()


def test_self_paced_sampling_moves_from_easy_rows_to_equal_bins():
    hardness, rng = np.repeat([0.01, 0.99], [9000, 1000]), np.random.default_rng(0)
    early, late = (harmonised_sample(hardness, 400, pace, 10, rng) for pace in (0, 1000))
    assert (early >= 9000).mean() < 0.05
    assert (late >= 9000).mean() == pytest.approx(0.5, abs=0.08)
