"""The sampled path of both papers' methods."""

import tracemalloc
import warnings

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel

from helpers import blobs
from skewbench.algorithms import BinaryWHMBoostClassifier, FuzzySVC, FuzzySVCCV, WHMBoostClassifier
from skewbench.algorithms.boosting import sampled_learner
from skewbench.algorithms.folds import ReencodedFolds
from skewbench.algorithms.sampling import thinning
from skewbench.algorithms.sampling.resampler import Resampler
from skewbench.algorithms.svm import base, search
from skewbench.algorithms.svm.sample import SampleSize
from skewbench.tasks.ingest.catalogue import entries

GRID = {"Cs": [1, 16], "gammas": [0.02, 0.3], "refine": False}


@pytest.fixture
def small_limits(monkeypatch):
    """A tenth of the real sizes or less, so that the exact path is quick to compare with."""
    monkeypatch.setattr(thinning, "EXACT_ROWS", 1000)
    monkeypatch.setattr(base, "FINAL_FIT", SampleSize(1200, 20))
    monkeypatch.setattr(search, "SEARCH_JUDGED", SampleSize(800, 10))
    monkeypatch.setattr(search, "SEARCH_SOLVED", SampleSize(200, 5))
    monkeypatch.setattr(sampled_learner, "SVM_ROWS", 400)
    monkeypatch.setattr(sampled_learner, "TREE_ROWS", 1500)


def halves(sizes, **options):
    X, y = blobs([2 * size for size in sizes], **options)
    return X[::2], y[::2], X[1::2], y[1::2]


@pytest.mark.parametrize("seed", range(20))
def test_thinning_cuts_only_the_largest_classes_and_keeps_their_weight(seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(6, 3000, p=rng.dirichlet(np.full(6, 0.5)))
    weights = rng.exponential(size=3000) * (rng.random(3000) > 0.1)
    rows, carried = thinning.thin(labels, weights, 600, 1, rng)
    before, after = (np.bincount(labels[each], minlength=6) for each in (weights > 0, rows))
    assert 600 - 6 < len(rows) <= 600
    np.testing.assert_array_equal(after, np.minimum(before, after.max()))
    np.testing.assert_allclose(
        np.bincount(labels[rows], carried, 6), np.bincount(labels, weights, 6)
    )


def test_a_thinned_class_estimates_its_weighted_mean():
    rng = np.random.default_rng(0)
    weights, labels = rng.lognormal(sigma=2, size=2000), np.zeros(2000, dtype=int)
    draws = [thinning.thin(labels, weights, 100, 1, rng) for _ in range(200)]
    means = [np.average(np.log(weights[rows]), weights=carried) for rows, carried in draws]
    assert np.mean(means) == pytest.approx(np.average(np.log(weights), weights=weights), abs=0.03)
    assert all(weights.argmax() in rows for rows, _ in draws)


@pytest.mark.parametrize(
    "model",
    [
        FuzzySVC(memory_mb=50),
        FuzzySVCCV(memory_mb=50, **GRID),
        WHMBoostClassifier(4, random_state=0),
    ],
    ids=type,
)
def test_a_large_table_is_sampled_by_default_without_a_warning(model):
    X, y = blobs([40_000, 2000, 12], spread=0.5)
    with warnings.catch_warnings(action="error"):
        model.fit(X, y)
    assert model.solver_ == "sampled" and "large" in model.notes_[0]
    assert (model.predict(X[y == 2]) == 2).mean() > 0.8
    assert (model.fit(X[-300:], y[-300:] == 2).solver_, model.notes_) == ("exact", [])


@pytest.mark.parametrize("name", [None, "kernel-mean", "cen-exp", "sph-exp"])
def test_memberships_and_class_costs_mean_the_same_on_both_paths(small_limits, name):
    X, y = blobs([3000, 900, 30], spread=2)
    settings = {"membership": name, "decay": 0.001 if name == "sph-exp" else 0.5}
    exact = FuzzySVC(solver="exact", **settings).fit(X, y).memberships_
    model = FuzzySVC(**settings).fit(X, y)
    used = model.memberships_ > 0
    assert used.sum() == 1200 and used[y == 2].all()
    np.testing.assert_allclose(model.memberships_[used], exact[used], rtol=0.2)
    np.testing.assert_array_equal(model.support_vectors_, X[model.support_])


@pytest.mark.parametrize("sizes", [[3000, 150], [2000, 1500, 60]])
@pytest.mark.parametrize(
    "model",
    [
        FuzzySVC(probability=True),
        FuzzySVCCV(probability=True, **GRID),
        WHMBoostClassifier(16, random_state=0),
    ],
    ids=type,
)
def test_the_sampled_path_ranks_about_as_well_as_the_exact(small_limits, model, sizes):
    X, y, X_test, y_test = halves(sizes, spread=3, n_features=4)
    scores = {}
    for solver in ("exact", "sampled"):
        found = model.set_params(solver=solver).fit(X, y).predict_proba(X_test)
        found = found[:, 1] if len(sizes) == 2 else found
        scores[solver] = roc_auc_score(y_test, found, multi_class="ovo")
    model.set_params(solver="auto")
    assert scores["sampled"] > scores["exact"] - 0.03


def test_probabilities_follow_the_tables_shares_and_not_the_samples(small_limits):
    rng = np.random.default_rng(0)
    y = (rng.random(30_000) < 0.03).astype(int)
    X = rng.normal(size=(len(y), 1)) + 2 * y[:, None]
    truth = 1 / (1 + 0.97 / 0.03 * np.exp(2 - 2 * X[:, 0]))
    model = FuzzySVC(gamma=0.05, probability=True).fit(X, y)
    assert log_loss(y, model.predict_proba(X)) < log_loss(y, truth) + 0.005


def test_the_sampled_search_keeps_to_the_given_folds_and_their_matrices(small_limits):
    X, y = blobs([3000, 600], spread=0.1)
    is_late = np.arange(len(y)) % 3 == 0
    pairs = [(np.flatnonzero(~is_late), np.flatnonzero(is_late))]
    swapped = np.where(is_late[:, None], X[np.where(y, 0, -1)], X)  # late rows change sides
    assert FuzzySVCCV(cv=pairs, **GRID).fit(X, y).best_score_ == pytest.approx(1)
    assert FuzzySVCCV(cv=pairs, **GRID).fit(swapped, y).best_score_ == 0
    assert (
        FuzzySVCCV(cv=ReencodedFolds(pairs, lambda _: swapped), **GRID).fit(X, y).best_score_ == 0
    )


def test_a_sampled_booster_predicts_what_its_rounds_did(small_limits):
    X, y = blobs([2500, 700, 40], spread=3)
    model = WHMBoostClassifier(1, svm_share=1, random_state=0).fit(X, y)
    assert model.estimator_errors_[0] == pytest.approx(1 - model.score(X, y), abs=1e-3)
    selecting = BinaryWHMBoostClassifier(6, random_state=0).fit(X, y > 0)
    assert selecting.solver_ == "sampled" and selecting.validation_scores_["mauc"].max() > 0.6


def test_smote_in_neighbourhoods_stays_among_near_rows_of_the_class():
    X = np.concatenate([np.arange(100.0), 1000 + np.arange(300.0)])[:, None]
    y = np.repeat([0, 1], [100, 300])
    X[50:100] += 400  # a gap that no near neighbour spans
    resampler = Resampler(X, y, np.arange(400), 2, None, neighbourhood=30)
    made = resampler.draw(np.array([600, 300]), np.random.default_rng(0)).synthetic
    assert len(made) == 500 and ((made <= 49) | ((made >= 450) & (made <= 499))).all()


@pytest.mark.parametrize("solver", ["exact", "sampled"])
def test_threads_do_not_change_the_answer(small_limits, solver):
    X, y = blobs([900, 300, 40], spread=3)
    many = np.tile(X, (8, 1))
    for model in (FuzzySVCCV(tol=1e-6, **GRID), WHMBoostClassifier(6, random_state=0)):
        one, three = (
            model.set_params(solver=solver, n_jobs=n_jobs).fit(X, y).predict(many)
            for n_jobs in (None, 3)
        )
        np.testing.assert_array_equal(one, three)


@pytest.mark.parametrize(
    "model", [FuzzySVC(memory_mb=2), WHMBoostClassifier(2, memory_mb=2, random_state=0)], ids=type
)
def test_a_sampled_fit_makes_no_copy_of_the_table(small_limits, model):
    X, y = blobs([30_000, 28_000], n_features=80)
    model.fit(X[::30], y[::30])  # so that nothing is left to load
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.7 * X.nbytes


def test_every_table_of_both_papers_is_solved_exactly():
    sizes = [sum(each.counts.values()) for each in entries() if each.suite in ("whmboost", "fsvm")]
    assert len(sizes) == 27
    assert thinning.resolve_solver("auto", max(sizes)) == "exact"


def test_a_precomputed_kernel_stays_exact(small_limits):
    X, y = blobs([1200, 100])
    assert FuzzySVC(kernel="precomputed").fit(rbf_kernel(X), y).solver_ == "exact"


@pytest.mark.parametrize("estimator", [FuzzySVC, WHMBoostClassifier])
@pytest.mark.parametrize("params", [{"solver": "quick"}, {"n_jobs": 0}, {"n_jobs": 1.5}])
def test_a_bad_parameter_is_named(estimator, params):
    with pytest.raises(ValueError, match=next(iter(params))):
        estimator(**params).fit(*blobs([5, 5]))


def test_folds_with_matrices_of_their_own_stay_within_the_memory_budget():
    X, y = blobs([2000, 1000], spread=2)
    rows = np.arange(len(y))
    pairs = [(rows[rows % 3 != at], rows[rows % 3 == at]) for at in range(3)]
    model = FuzzySVC(probability=True, cv=ReencodedFolds(pairs, lambda _: X.copy()), memory_mb=30)
    shared = clone(model).set_params(cv=pairs).fit(X, y).predict_proba(X)
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6
    np.testing.assert_allclose(model.predict_proba(X), shared, atol=1e-3)
