"""The solver against the optimality conditions and libsvm, on seeded random problems."""

from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel
from sklearn.svm import SVC

from skewbench.algorithms.svm import cholesky
from skewbench.algorithms.svm.block import load_block
from skewbench.algorithms.svm.gram import subtract_kernel_rows
from skewbench.algorithms.svm.kernels import LAPLACIAN, kernel_between, lift
from skewbench.algorithms.svm.machine import kernel_blocks
from skewbench.algorithms.svm.one_vs_one import fit_path
from skewbench.algorithms.svm.separate_pairs import fit_separately
from skewbench.algorithms.svm.training_kernel import TrainingKernel, reserve

TOL = 1e-3
REFERENCE = {"rbf": rbf_kernel, "laplacian": laplacian_kernel}


def problem(seed):
    rng = np.random.default_rng(seed)
    n_rows = int(rng.integers(5, 400))
    X = rng.normal(size=(n_rows, int(rng.integers(1, 12))))
    if seed % 3 == 0:
        X = X.round()  # duplicate rows, some with both labels, make the kernel singular
    labels = (X[:, 0] + rng.normal(size=n_rows) > rng.uniform(0, 1.5)).astype(np.int64)
    labels[:2] = 0, 1
    weights = np.exp(rng.normal(size=n_rows) * rng.uniform(0, 2))
    return X, labels, weights, 2.0 ** rng.uniform(-12, 2), rng


def signed_alphas(path, step=0):
    return path.coefs[step].sum(axis=0)


def assert_optimal(K, labels, bounds, beta, intercept):
    signs = 2.0 * labels - 1
    alpha, margin = signs * beta, signs * (K @ beta + intercept)
    assert np.all((alpha >= 0) & (alpha <= bounds))
    assert abs(beta.sum()) <= 1e-9 * alpha.sum()
    assert np.all(margin[alpha < bounds] >= 1 - 1.01 * TOL)
    assert np.all(margin[alpha > 0] <= 1 + 1.01 * TOL)


@pytest.mark.parametrize("seed", range(40))
def test_meets_kkt_and_matches_libsvm_objective(seed):
    X, labels, weights, gamma, rng = problem(seed)
    kernel, C = ["rbf", "laplacian"][seed % 2], 2.0 ** rng.uniform(-3, 11)
    memory_mb = 0.05 if seed % 4 == 1 else 100
    gram = TrainingKernel(X, kernel, memory_mb).gram(gamma)
    path = fit_path(gram, labels, 2, np.array([C]), weights, TOL)
    K, beta = REFERENCE[kernel](X, gamma=gamma), signed_alphas(path)
    assert_optimal(K, labels, C * weights, beta, path.intercepts[0, 0])

    svc = SVC(C=C, kernel="precomputed", tol=1e-5).fit(K, labels, sample_weight=weights)
    reference = np.zeros(len(X))
    reference[svc.support_] = svc.dual_coef_[0]
    ours, theirs = (np.abs(b).sum() - b @ K @ b / 2 for b in (beta, reference))
    assert ours == pytest.approx(theirs, rel=1e-3)
    assert ours >= theirs * (1 - 1e-5)


@pytest.mark.parametrize("seed", range(30))
def test_every_warm_start_ends_optimal(seed):
    X, labels, weights, gamma, rng = problem(seed)
    Cs = 2.0 ** np.arange(-2, 16, 1.5)
    weights = weights * rng.uniform(0.2, 1, size=(len(Cs) if seed % 2 else 1, len(X)))
    weights[:, 2::7] = 0
    gram = TrainingKernel(X, "rbf", 100).gram(gamma)
    path = fit_path(gram, labels, 2, Cs, weights, TOL, fills=rng.random((2, len(X))).round())
    K = rbf_kernel(X, gamma=gamma)
    for step, C in enumerate(Cs):
        beta, intercept = signed_alphas(path, step), path.intercepts[step, 0]
        assert_optimal(K, labels, C * weights[step % len(weights)], beta, intercept)
        np.testing.assert_allclose(path.margins[step].sum(axis=0), K @ beta + intercept, atol=1e-5)


@pytest.mark.parametrize("seed", range(20))
def test_single_precision_is_enough_at_a_small_c(seed):
    X, labels, weights, gamma, _ = problem(seed)
    bounds, points = 8 * weights / weights.mean(), lift(X, X.mean(axis=0), gamma**0.5, np.float32)
    memory = reserve(len(X), 0.05 if seed % 2 else 100, np.float32)
    machine, _ = fit_separately(points, labels, 2, bounds, 0.7 * TOL, memory)
    beta = np.zeros(len(X))
    beta[machine.support[machine.terms]] = machine.coefs
    assert_optimal(rbf_kernel(X, gamma=gamma), labels, bounds, beta, machine.intercepts[0])


@pytest.mark.parametrize("memory_mb", [0.3, 100])
@pytest.mark.parametrize("seed", range(5))
def test_every_pair_is_optimal_among_small_large_and_absent_classes(seed, memory_mb):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(rng.permutation(7), [0, 1, 17, 30, 64, 150, 330]))
    X, bounds = rng.normal(size=(len(labels), 5)) + labels[:, None] / 3, rng.random(len(labels))
    bounds[::9] = 0
    memory, K = reserve(len(X), memory_mb, np.float32), rbf_kernel(X, gamma=0.2)
    points = lift(X, np.zeros(5), 0.2**0.5, np.float32)
    machine, _ = fit_separately(points, labels, 7, bounds, 0.9 * TOL, memory)
    terms = np.split(np.arange(len(machine.terms)), machine.ends[:-1])
    for pair, own, intercept in zip(
        combinations(range(7), 2), terms, machine.intercepts, strict=True
    ):
        rows, beta = np.isin(labels, pair) & (bounds > 0), np.zeros(len(X))
        beta[machine.support[machine.terms[own]]] = machine.coefs[own]
        sides = labels[rows] == pair[1]
        assert_optimal(K[np.ix_(rows, rows)], sides, bounds[rows], beta[rows], intercept)


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_powers_of_two_are_numpys_to_a_few_bits(precision):
    exponents = np.linspace(-99, 0, 10_001, dtype=precision)
    points = lift(np.append(exponents, -1e30)[:, None], np.zeros(1), 1.0, precision)
    origin = points[-2:-1]
    (powers,) = kernel_between(LAPLACIAN, np.log(2), origin, points)
    np.testing.assert_allclose(powers[:-1], np.exp2(exponents), rtol=8 * np.finfo(precision).eps)
    assert powers[-2] == 1 and 0 <= powers[-1] < 1e-30


def test_an_indefinite_kernel_still_ends_at_a_stationary_point():
    X, labels, weights, _, _ = problem(1)
    K = np.tanh(X @ X.T)
    gram = TrainingKernel(K, "precomputed", 100).gram(1)
    path = fit_path(gram, labels, 2, np.array([10.0]), weights, TOL)
    assert_optimal(K, labels, 10 * weights, signed_alphas(path), path.intercepts[0, 0])


@pytest.mark.parametrize("kernel", REFERENCE)
@pytest.mark.parametrize("gamma", [1e-6, 0.3, 500])
def test_kernels_match_scikit_learn_far_from_the_origin(kernel, gamma):
    left, right = np.random.default_rng(0).normal(size=(2, 50, 4)).round(2)
    (block,) = kernel_blocks(kernel, gamma, left + 2**20, right + 2**20)
    np.testing.assert_allclose(block, REFERENCE[kernel](left, right, gamma=gamma), atol=1e-8)


@pytest.mark.parametrize("memory_mb", [0.01, 10])
def test_stored_rows_and_the_block_stay_right_as_rows_come_and_go(memory_mb):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(70, 3))
    gram, K = TrainingKernel(X, "rbf", memory_mb).gram(0.5), rbf_kernel(X, gamma=0.5)
    for _ in range(25):
        rows, factors, target = rng.permutation(len(K))[:30], rng.normal(size=30), np.zeros(len(K))
        subtract_kernel_rows(target, gram, rows, factors)
        np.testing.assert_allclose(target, -factors @ K[rows], atol=1e-12)
        size = rng.integers(1, min(len(gram.block), len(K)))
        wanted = np.sort(rng.permutation(len(K))[:size])
        placed = load_block(gram, np.arange(len(K)), wanted)
        assert sorted(placed) == list(wanted)
        np.testing.assert_allclose(gram.block[:size, :size], K[np.ix_(placed, placed)], atol=1e-12)


def test_cholesky_updates_match_a_fresh_factor():
    rng = np.random.default_rng(0)
    A, v, factor = rbf_kernel(rng.normal(size=(11, 3))), rng.normal(size=11), np.zeros((11, 11))
    assert cholesky.extend(factor, 0, A[:6, :6].copy())
    assert cholesky.extend(factor, 6, A[6:].copy())
    solved = v[None].copy()
    cholesky.solve_transposed(factor, 11, solved)
    cholesky.remove(factor, 11, 3, solved)
    A, v = np.delete(np.delete(A, 3, 0), 3, 1), np.delete(v, 3)
    np.testing.assert_allclose(np.triu(factor[:10, :10]), np.linalg.cholesky(A).T, atol=1e-12)
    cholesky.solve(factor, 10, solved[0])
    np.testing.assert_allclose(solved[0, :10], np.linalg.solve(A, v))
