import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import skew
from sklearn.tree import DecisionTreeRegressor

from skewbench.algorithms.auto.bins import binned
from skewbench.algorithms.auto.booster import Booster, Validation
from skewbench.algorithms.auto.members import NearestRows
from skewbench.algorithms.auto.newton_tree import Growth, add_leaves, grow
from skewbench.algorithms.auto.views import NormalScores, WithPairs


def fitted_values(X, targets, growth):
    """Of one tree on the squared loss, whose curvature is 1."""
    derivatives = np.stack([targets.T, np.ones_like(targets.T)], axis=-1).copy()
    bins, rng = binned(X, np.ones(len(X)), 32), np.random.default_rng(0)
    values = np.zeros_like(targets)
    add_leaves(grow(bins, np.arange(len(X)), derivatives, growth, rng), np.array([0]), X, values)
    return values


@pytest.mark.parametrize("n_outputs", [1, 3])
def test_an_undamped_tree_is_scikit_learns_regression_tree(n_outputs):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.poisson(mean, 400) for mean in (0.2, 3, 8)]) * [1.0, 1.0, -1.0]
    targets = rng.normal(size=(400, n_outputs)) + np.sin(X.sum(axis=1, keepdims=True))
    theirs = DecisionTreeRegressor(max_depth=4).fit(X, targets).predict(X)
    ours = fitted_values(X, targets, Growth(4, 1e-5, 1.0, cuts_at_random=False))
    np.testing.assert_allclose(ours.squeeze(), theirs, atol=1e-4)


def test_damping_holds_a_leaf_near_its_parent():
    X, targets = np.array([[0.0], [0], [0], [1]]), np.array([[1.0], [1], [1], [9]])
    root = 12 / (4 + 2)
    expected = [root + 3 * (1 - root) / (3 + 2)] * 3 + [root + (9 - root) / (1 + 2)]
    assert fitted_values(X, targets, Growth(1, 2.0, 1.0, False)).ravel() == pytest.approx(expected)


@pytest.mark.parametrize("shares", [[0.9, 0.1], [0.7, 0.2, 0.1]])
@pytest.mark.parametrize("cuts_at_random", [False, True])
def test_a_booster_stops_near_the_true_balanced_probabilities(shares, cuts_at_random):
    rng, n_classes = np.random.default_rng(0), len(shares)
    y = rng.choice(n_classes, 6000, p=shares)
    X = rng.normal(size=(len(y), 3)) + np.outer(y, [1, 0, 0])
    truth = softmax(-((X[4000:, :1] - np.arange(n_classes)) ** 2) / 2, axis=1)
    booster = Booster(Growth(3, 3.0, 0.5, cuts_at_random), 0.1, 600, seed=0)
    held_out = booster.stop_early([Validation(X[:4000], y[:4000], X[4000:], y[4000:])], n_classes)
    assert 10 < booster.n_rounds < 200
    for found in (held_out, booster.fit(X[:4000], y[:4000]).predict_proba(X[4000:])):
        assert np.abs(found - truth).mean() < 0.06


def test_nearest_rows_know_a_near_copy_of_a_rare_row():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 10)), 1 * (np.arange(300) < 10)
    X[:10] = np.repeat(X[:5], 2, axis=0)
    model = NearestRows().fit(X, y)
    assert model.predict_proba(X[:10] + 0.01)[:, 1].min() > 0.9
    assert np.median(model.predict_proba(rng.normal(size=(50, 10)))[:, 1]) < 0.5


def test_normal_scores_undo_a_skew_and_leave_indicators_alone():
    normal = np.random.default_rng(0).normal(size=3000)
    X = np.column_stack([np.exp(2 * normal), normal > 1])
    bent = NormalScores.fit(X)(X)
    assert skew(X[:, 0]) > 5 and np.abs(bent[:, 0] - normal).mean() < 0.1
    np.testing.assert_array_equal(bent[:, 1], X[:, 1])


def test_the_first_pair_is_the_most_correlated():
    X = np.random.default_rng(0).normal(size=(500, 8))
    X[:, 6] = 50 * (X[:, 2] + 0.1 * X[:, 6])
    added, standard = WithPairs.fit(X)(X)[:, 8:], X / X.std(axis=0)
    sums, differences = np.split(added, 2, axis=1)
    np.testing.assert_allclose(sums[:, 0], standard[:, 2] + standard[:, 6])
    np.testing.assert_allclose(differences[:, 0], standard[:, 2] - standard[:, 6])
