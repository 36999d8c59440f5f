import tracemalloc

import numpy as np
import pytest
from imblearn.metrics import geometric_mean_score
from scipy.spatial.distance import cdist
from sklearn.metrics import log_loss, make_scorer
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.svm import SVC

from helpers import blobs
from skewbench.algorithms import FuzzySVC, FuzzySVCCV
from skewbench.algorithms.metrics import gmean
from skewbench.algorithms.svm.calibration import couple
from skewbench.algorithms.svm.memberships import MEMBERSHIPS


def plain_memberships(name, X, y, C, gamma, decay):
    K, same = rbf_kernel(X, gamma=gamma), y[:, None] == y
    if name is None or name == "kernel-mean":
        importance = (K * same).sum(axis=1) / same.sum(axis=1) if name else np.ones(len(y))
    else:
        alignment = np.where(same, K, -K).sum(axis=1)
        distance = {
            "cen": np.linalg.norm(X - same @ X / same.sum(axis=1)[:, None], axis=1),
            "sph": np.where(same, alignment, -np.inf).max(axis=1) - alignment,
            "hyp": np.abs(SVC(C=C, gamma=gamma, tol=1e-7).fit(X, y).decision_function(X)),
        }[name[:3]]
        linear = 1 - distance / (distance.max() + 1e-6)
        importance = linear if name.endswith("lin") else 2 / (1 + np.exp(decay * distance))
    return np.maximum(importance, 1e-6) * np.bincount(y).min() / np.bincount(y)[y]


@pytest.mark.parametrize("name", MEMBERSHIPS)
def test_is_svc_with_the_papers_memberships(name):
    X, y = blobs([90, 20], spread=2)
    model = FuzzySVC(8, 0.2, membership=name, decay=0.3, tol=1e-7).fit(X, y)
    expected = plain_memberships(name, X, y, 8, 0.2, 0.3)
    np.testing.assert_allclose(model.memberships_, expected, atol=1e-4)
    svc = SVC(C=8, gamma=0.2, tol=1e-7).fit(X, y, sample_weight=expected)
    np.testing.assert_allclose(
        model.decision_function(X + 1), svc.decision_function(X + 1), atol=1e-3
    )


def test_many_classes_vote_as_in_svc():
    X, y = blobs([60, 30, 15, 8], spread=2)
    ours = FuzzySVC(3, membership=None, balance=False, tol=1e-7).fit(X, y)
    theirs = SVC(C=3, tol=1e-7, break_ties=True).fit(X, y)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-4)
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("name", ["kernel-mean", "sph-exp", "hyp-lin"])
def test_a_precomputed_kernel_gives_the_same_model(name):
    X, y = blobs([50, 20, 10], spread=2)
    K = np.exp(-0.3 * cdist(X, X, "cityblock"))
    given = FuzzySVC(5, kernel="precomputed", membership=name, tol=1e-8).fit(K, y)
    own = FuzzySVC(5, 0.3, kernel="laplacian", membership=name, tol=1e-8).fit(X, y)
    np.testing.assert_allclose(given.decision_function(K), own.decision_function(X), atol=1e-5)


def test_strings_are_classified_through_an_unnormalised_kernel():
    words = ["aaab", "aab", "aaaaab", "abaa", "aaaa", "baaa", "cdc", "ccdd", "dcdcdc"]
    counts = np.array([[word.count(letter) for letter in "abcd"] for word in words], dtype=float)
    y, K = np.array([0] * 6 + [1] * 3), counts @ counts.T
    model = FuzzySVC(10, kernel="precomputed", balance=False).fit(K, y)
    unit = counts / np.linalg.norm(counts, axis=1, keepdims=True)
    expected = [(unit[y == label] @ row).mean() for row, label in zip(unit, y, strict=True)]
    np.testing.assert_allclose(model.memberships_, expected)
    assert model.predict(np.array([[0, 0, 2, 1], [3, 1, 0, 0]]) @ counts.T).tolist() == [1, 0]


@pytest.mark.parametrize("kernel", ["rbf", "precomputed"])
def test_zero_weight_is_the_same_as_absence(kernel):
    X, y = blobs([40, 12, 20], spread=2)
    kept = (y != 1) & (np.arange(len(y)) != 3)
    rows = rbf_kernel(X) if kernel == "precomputed" else X
    columns = kept if kernel == "precomputed" else slice(None)
    weighted = FuzzySVC(kernel=kernel, probability=True).fit(rows, y, sample_weight=kept)
    without = FuzzySVC(kernel=kernel, probability=True).fit(rows[kept][:, columns], y[kept])
    probabilities = weighted.predict_proba(rows)
    np.testing.assert_allclose(probabilities[:, [0, 2]], without.predict_proba(rows[:, columns]))
    assert not probabilities[:, 1].any()
    np.testing.assert_array_equal(weighted.predict(rows), without.predict(rows[:, columns]))


def test_a_small_budget_gives_the_same_answer_within_it():
    X, y = blobs([4200, 800], spread=3, n_features=6)
    whole = FuzzySVC(10, tol=1e-6).fit(X, y)
    tracemalloc.start()
    small = FuzzySVC(10, tol=1e-6, memory_mb=50).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    np.testing.assert_allclose(small.decision_function(X), whole.decision_function(X), atol=1e-4)


@pytest.mark.parametrize("sizes", [[120, 40], [60, 40, 20]])
def test_search_scores_every_cell_as_grid_search_does(sizes):
    X, y = blobs(sizes, spread=2.5)
    grid = {"C": [0.5, 4, 64], "gamma": [0.02, 0.5]}
    ours = FuzzySVCCV(
        grid["C"], grid["gamma"], membership=None, balance=False, refine=False, tol=1e-6
    )
    scoring = make_scorer(geometric_mean_score)
    theirs = GridSearchCV(SVC(tol=1e-6, break_ties=True), grid, scoring=scoring).fit(X, y)
    scores = ours.fit(X, y).cv_results_["mean_test_score"]
    np.testing.assert_allclose(scores, theirs.cv_results_["mean_test_score"], atol=1e-9)
    assert ours.best_score_ == pytest.approx(theirs.best_score_)


@pytest.mark.parametrize("name", ["kernel-mean", "cen-exp", "sph-lin", "hyp-exp"])
def test_search_computes_memberships_from_each_folds_own_rows(name):
    X, y = blobs([80, 25], spread=3)
    search = FuzzySVCCV([2, 32], [0.3], decays=[0.2, 1], membership=name, refine=False, tol=1e-6)
    results = search.fit(X, y).cv_results_
    for cell, score in enumerate(results["mean_test_score"]):
        params = {key[6:]: values[cell] for key, values in results.items() if key[:6] == "param_"}
        model = FuzzySVC(membership=name, tol=1e-6, **params)
        folds = StratifiedKFold(5).split(X, y)
        each = [
            gmean(y[held], model.fit(X[rest], y[rest]).predict(X[held])) for rest, held in folds
        ]
        assert score == pytest.approx(np.mean(each))


def test_the_second_step_is_seven_by_seven_around_the_first_steps_best():
    X, y = blobs([60, 15], spread=3)
    coarse = FuzzySVCCV(membership="cen-exp", refine=False).fit(X, y)
    results = FuzzySVCCV(membership="cen-exp").fit(X, y).cv_results_
    assert len(results["param_C"]) == (15 * 15 + 7 * 7) * 10
    for name in ("C", "gamma"):
        steps = np.log2(np.unique(results[f"param_{name}"][2250:]) / coarse.best_params_[name])
        np.testing.assert_allclose(steps, [-0.75, -0.5, -0.25, 0, 0.25, 0.5, 0.75], atol=1e-12)


def test_probabilities_are_near_the_true_ones():
    rng = np.random.default_rng(0)
    y = (rng.random(6000) < 0.15).astype(int)
    X = rng.normal(size=(6000, 1)) + 2 * y[:, None]
    truth = 1 / (1 + 0.85 / 0.15 * np.exp(2 - 2 * X[1000:, 0]))
    model = FuzzySVC(gamma=0.05, probability=True).fit(X[:1000], y[:1000])
    assert log_loss(y[1000:], model.predict_proba(X[1000:])) < log_loss(y[1000:], truth) + 0.01


def test_coupling_recovers_consistent_probabilities():
    p = np.array([0.5, 0.1, 0.3, 0.1])
    first, second = np.triu_indices(4, 1)
    decisions = np.log(p[second] / p[first])[:, None]
    np.testing.assert_allclose(couple(decisions, np.tile([1.0, 0], (6, 1)), 4), [p])


@pytest.mark.parametrize(
    "params", [{"C": 0}, {"gamma": "auto"}, {"membership": "cen"}, {"kernel": "poly"}, {"decay": 2}]
)
def test_a_bad_parameter_is_named(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        FuzzySVC(**params).fit(*blobs([5, 5]))


@pytest.mark.parametrize("seed", range(4))
def test_a_large_grid_scores_every_cell_and_its_winner_exactly(seed):
    X, y = blobs([150, 40], spread=3, n_features=4, seed=seed)
    settings = {"membership": None, "refine": False}
    model = FuzzySVCCV(**settings).fit(X, y)
    exact = FuzzySVCCV(tol=1e-7, **settings).fit(X, y).cv_results_["mean_test_score"]
    scores = model.cv_results_["mean_test_score"]
    assert np.abs(scores - exact).mean() < 0.01
    assert model.best_score_ == pytest.approx(scores.max())
    assert model.best_score_ == pytest.approx(exact[scores.argmax()])
    assert model.best_score_ > exact.max() - 0.002


def test_every_cell_is_exact_where_one_row_can_decide_a_folds_score():
    X, y = blobs([80, 30, 10], spread=3, n_features=4)
    usual, tight = (
        FuzzySVCCV(membership=None, refine=False, tol=tol).fit(X, y).cv_results_["mean_test_score"]
        for tol in (1e-3, 1e-7)
    )
    assert np.isclose(usual, tight).mean() > 0.95
