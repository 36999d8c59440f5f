"""Probabilities from the pairs' decisions: Platt's sigmoids, coupled as in Wu, Lin and Weng."""

from itertools import combinations

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from skewbench.algorithms.arrays import Floats, Ints

# A sigmoid never reverses or flattens the order of the decisions, however few the rows.
_LEAST_SLOPE = 1e-2
_CERTAINTY = 1e-12


def fit_sigmoid(decisions: Floats, positive: np.ndarray, weights: Floats) -> tuple[float, float]:
    """Slope and offset of P(positive | decision), with Platt's smoothed targets."""
    n_positive, n_negative = weights[positive].sum(), weights[~positive].sum()
    targets = np.where(positive, (n_positive + 1) / (n_positive + 2), 1 / (n_negative + 2))
    prior = np.log((n_positive + 1) / (n_negative + 1))
    if not (n_positive and n_negative):
        return 1.0, float(prior)
    centre, spread = decisions.mean(), decisions.std() or 1.0
    design = np.column_stack([(decisions - centre) / spread, np.ones(len(decisions))])
    shares = weights / weights.sum()

    def loss(line: Floats) -> tuple[float, Floats]:
        logits = design @ line
        value = shares @ (np.logaddexp(0, logits) - targets * logits)
        return value, (shares * (expit(logits) - targets)) @ design

    bounds = [(_LEAST_SLOPE, None), (None, None)]
    slope, offset = minimize(loss, [1.0, prior], jac=True, method="L-BFGS-B", bounds=bounds).x
    return slope / spread, offset - slope * centre / spread


def fit_pair_sigmoids(margins: Floats, labels: Ints, weights: Floats) -> Floats:
    """[pair, slope or offset], from held-out `margins` as [rival class, row]."""
    sigmoids = []
    for first, second in combinations(range(len(margins)), 2):
        rows = np.flatnonzero(((labels == first) | (labels == second)) & (weights > 0))
        decisions = margins[first + second - labels[rows], rows]
        sigmoids.append(fit_sigmoid(decisions, labels[rows] == second, weights[rows]))
    return np.array(sigmoids)


def couple(decisions: Floats, sigmoids: Floats, n_classes: int) -> Floats:
    """[row, class] probabilities p that best satisfy p_i r_ji = p_j r_ij for all pairs."""
    later = expit(decisions.T * sigmoids[:, 0] + sigmoids[:, 1])
    if n_classes == 2:
        return np.hstack([1 - later, later])
    later = np.clip(later, _CERTAINTY, 1 - _CERTAINTY)
    first, second = np.triu_indices(n_classes, 1)
    beats = np.zeros((len(later), n_classes, n_classes))
    beats[:, second, first], beats[:, first, second] = later, 1 - later
    system = -beats * beats.transpose(0, 2, 1)
    classes = np.arange(n_classes)
    system[:, classes, classes] = (beats**2).sum(axis=1)
    # Adding 1 everywhere adds (sum p)^2, a constant on the simplex, and makes the system regular.
    unscaled = np.maximum(np.linalg.solve(system + 1, np.ones(n_classes)), 0)
    return unscaled / unscaled.sum(axis=1, keepdims=True)
