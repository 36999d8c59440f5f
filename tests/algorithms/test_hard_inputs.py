"""Features on wild scales, problems that crowd the solver, and Ctrl-C."""

import os
import signal
import threading
import time
import warnings

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from helpers import blobs
from skewbench import algorithms
from skewbench.algorithms import FuzzySVC, FuzzySVCCV, WHMBoostClassifier
from skewbench.algorithms.boosting import tree
from skewbench.algorithms.fallback import FallbackWarning
from skewbench.algorithms.sampling import resampler
from skewbench.algorithms.svm.kernels import GAUSSIAN, kernel_between, lift
from skewbench.algorithms.threads import plain_interrupts


@pytest.mark.parametrize("scale", [1e6, 1e-6])
def test_a_grid_that_misses_the_features_scale_is_pointed_out(scale):
    X, y = blobs([60, 20])
    with pytest.warns(FallbackWarning, match="does not suit the scale"):
        FuzzySVCCV(refine=False).fit(X * scale, y)
    with warnings.catch_warnings(action="error"):
        FuzzySVCCV(gammas=np.array([0.01, 0.1]) / scale**2).fit(X * scale, y)


def test_features_whose_squares_vanish_are_pointed_out_too():
    X, y = blobs([60, 20])
    with pytest.warns(FallbackWarning, match="does not suit the scale"):
        FuzzySVCCV(refine=False).fit(X * 1e-200, y)
    assert np.isfinite(FuzzySVC().fit(X * 1e-160, y).gamma_)


@pytest.mark.parametrize("wild", [1e12, -1e30])
def test_one_wild_cell_leaves_the_kernel_exact(wild):
    X, y = blobs([160, 40], spread=3, n_features=5)
    X[7, 2] = wild
    K = np.exp(-0.1 * cdist(X, X, "sqeuclidean"))
    with warnings.catch_warnings(action="error"):
        ours = FuzzySVC(50, 0.1, membership=None, balance=False, tol=1e-7).fit(X, y)
    theirs = SVC(C=50, kernel="precomputed", tol=1e-7).fit(K, y)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(K), atol=1e-4)


@pytest.mark.parametrize(
    "name",
    ["FuzzySVC", "WHMBoostClassifier", "RUSBoostClassifier", "SelfPacedEnsembleClassifier"],
)
def test_features_too_large_to_compute_with_are_refused(name):
    X, y = blobs([30, 10])
    with pytest.raises(ValueError, match=r"Column 1 of X .* too large"):
        getattr(algorithms, name)().fit(X * [1, 1e200], y)


def test_the_solver_converges_when_the_free_rows_overflow_its_block():
    """Tight clusters make the worst violators near copies of each other."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 8)) * rng.choice([0.05, 1], (2000, 1))
    y = (rng.random(2000) < 0.4).astype(int)
    with warnings.catch_warnings(action="error"):
        FuzzySVC(300, 0.3, membership=None, memory_mb=30).fit(X, y)


@pytest.mark.parametrize(
    "model",
    [
        FuzzySVC(1e4, solver="exact", memory_mb=100),
        FuzzySVCCV(solver="exact", memory_mb=100, membership=None, n_jobs=2),
        WHMBoostClassifier(svm_share=1, solver="exact", memory_mb=100),
    ],
    ids=type,
)
def test_ctrl_c_ends_a_long_fit_and_its_threads(model):
    X, y = blobs([45_000, 15_000], spread=20, n_features=6)
    FuzzySVC().fit(X[::600], y[::600])  # so that nothing is left to compile
    WHMBoostClassifier(1, svm_share=1).fit(X[::600], y[::600])
    before, timer = threading.enumerate(), threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT])
    started = time.process_time()
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        model.fit(X, y)
    for thread in set(threading.enumerate()) - set(before):
        thread.join()
    assert time.process_time() - started < 10, "the whole fit would take minutes"


def test_a_deep_tree_stops_growing_once_it_is_told_to(monkeypatch):
    X, y = blobs([300, 100], spread=20)
    grown = []

    def interrupted(grow, stop, is_long):
        stop[0] = True
        grown.append(grow()[0])
        raise KeyboardInterrupt

    monkeypatch.setattr(tree, "interruptibly", interrupted)
    with pytest.raises(KeyboardInterrupt):
        WHMBoostClassifier(svm_share=0, max_depth=None).fit(X, y)
    assert [len(nodes) for nodes in grown] == [1]


@pytest.mark.parametrize("shape", [(700, 3), (700, 20), (40, 20)])
def test_neighbours_are_the_same_however_they_are_found(monkeypatch, shape):
    points = np.random.default_rng(0).normal(size=shape)
    monkeypatch.setattr(resampler, "_PAIRED_CELLS", 10**5)
    expected = cdist(points, points).argsort(axis=1)[:, 1:4]
    np.testing.assert_array_equal(resampler._nearest(points, 3), expected)


def test_an_interrupt_that_numba_wrapped_is_unwrapped():
    with pytest.raises(KeyboardInterrupt), plain_interrupts():
        raise SystemError from KeyboardInterrupt()
    with pytest.raises(SystemError), plain_interrupts():
        raise SystemError from ValueError()


@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize("seed", range(10))
def test_the_kernel_of_mostly_zero_rows_is_that_of_any_rows(seed, precision):
    rng = np.random.default_rng(seed)
    n_left, n_right, width = rng.integers(1, 30), rng.integers(1, 300), rng.integers(20, 90)
    left, right = (rng.normal(size=(count, width)) for count in (n_left, n_right))
    left *= rng.random(left.shape) < 0.2
    points, columns = (lift(each, np.zeros(width), 1.0, precision) for each in (left, right))
    found = kernel_between(GAUSSIAN, 0.01, points, columns)
    expected = np.exp(-0.01 * cdist(left, right, "sqeuclidean"))
    np.testing.assert_allclose(found, expected, atol=30 * np.finfo(precision).eps)
