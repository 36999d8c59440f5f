"""A weighted Gini tree that splits as scikit-learn's does, without sorting at every node.

The tree grows a level at a time. One sweep along a feature's sorted values scores the splits of
all the level's nodes, by the sum over both sides of (class weights squared) / (total weight).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.compiled import compiled, unsigned

LEAF = -1
# Values closer than this are not split apart, as in scikit-learn.
_TIE = np.float32(1e-7)
# The right side's sums come from subtraction, so a side lighter than this is rounding error.
_LEAST_SHARE = 1e-10
_WEIGHT, _LEFT, _LEFT_SQUARES, _RIGHT_SQUARES, _LAST, _BEST = range(6)


@dataclass
class Tree:
    children: Ints  # [node, left or right]; LEAF at a leaf
    features: Ints
    thresholds: Floats
    labels: Ints

    @classmethod
    def from_sklearn(cls, fitted: Any) -> "Tree":
        nodes = fitted.tree_
        children = np.column_stack([nodes.children_left, nodes.children_right])
        labels = fitted.classes_[nodes.value[:, 0].argmax(axis=1)]
        return cls(children, nodes.feature.copy(), nodes.threshold.copy(), labels)

    def predict(self, X: np.ndarray) -> Ints:
        """Labels for rows given in single precision."""
        return _descend(self.children, self.features, self.thresholds, self.labels, X)


@compiled
def _descend(
    children: Ints, features: Ints, thresholds: Floats, labels: Ints, X: np.ndarray
) -> Ints:
    predicted = np.empty(len(X), np.int64)
    for row in range(len(X)):
        node = 0
        while children[node, 0] != LEAF:
            node = children[node, int(X[row, features[node]] > thresholds[node])]
        predicted[row] = labels[node]
    return predicted


class SortedColumns:
    """Each feature's values in ascending order, and the rows that they came from."""

    def __init__(self, X: np.ndarray) -> None:
        columns = np.ascontiguousarray(X.T)
        self.rows = np.argsort(columns, axis=1)
        self.values = np.take_along_axis(columns, self.rows, axis=1)


@compiled
def _merge(
    values: np.ndarray, rows: Ints, more_values: np.ndarray, more_rows: Ints, weights: Floats
) -> tuple[np.ndarray, np.ndarray]:
    """Both sets of sorted columns as one, without the rows of weight 0."""
    size, n_first, n_more = 0, rows.shape[1], more_rows.shape[1]
    for weight in weights:
        size += weight > 0
    out_values = np.empty((len(rows), size + 1), np.float32)
    out_rows = np.empty((len(rows), size + 1), np.uint32)
    for feature in range(len(rows)):
        at = first = more = 0
        while first < n_first or more < n_more:
            if more == n_more or (
                first < n_first and values[feature, first] <= more_values[feature, more]
            ):
                value, row = values[feature, first], rows[feature, first]
                first += 1
            else:
                value, row = more_values[feature, more], n_first + more_rows[feature, more]
                more += 1
            out_values[feature, at], out_rows[feature, at] = value, row
            at += weights[row] > 0
    return out_values[:, :size], out_rows[:, :size]


@compiled
def _sweep(
    values: np.ndarray,
    rows: np.ndarray,
    feature: int,
    data: tuple[Ints, Ints, Floats],
    totals: Floats,
    sums: Floats,
    splits: tuple[Ints, Floats],
) -> None:
    """Record in `splits` each node's best threshold on this feature, where it beats the rest."""
    node_of, labels, weights = data
    features, thresholds = splits
    on_left = np.zeros_like(totals)
    for node in range(len(totals)):
        sums[node, _LEFT] = sums[node, _LEFT_SQUARES] = sums[node, _RIGHT_SQUARES] = 0.0
        sums[node, _LAST] = np.inf
        for total in totals[node]:
            sums[node, _RIGHT_SQUARES] += total * total
    for at in range(rows.shape[1]):
        row = rows[feature, at]
        if node_of[row] == LEAF:
            continue
        node, label = unsigned(node_of[row]), unsigned(labels[row])
        value, weight = values[feature, at], weights[row]
        left, right = sums[node, _LEFT], sums[node, _WEIGHT] - sums[node, _LEFT]
        purity = sums[node, _LEFT_SQUARES] * right + sums[node, _RIGHT_SQUARES] * left
        is_better = purity > sums[node, _BEST] * left * right
        is_gap = value > np.float32(sums[node, _LAST]) + _TIE
        if is_better & is_gap & (right > _LEAST_SHARE * left):
            sums[node, _BEST] = purity / (left * right)
            features[node], thresholds[node] = feature, (sums[node, _LAST] + value) / 2
        moved = on_left[node, label]
        sums[node, _LEFT_SQUARES] += weight * (2 * moved + weight)
        sums[node, _RIGHT_SQUARES] -= weight * (2 * (totals[node, label] - moved) - weight)
        on_left[node, label], sums[node, _LEFT] = moved + weight, left + weight
        sums[node, _LAST] = value


@compiled
def _weigh_level(
    node_of: Ints, labels: Ints, weights: Floats, totals: Floats, sums: Floats, majority: Ints
) -> None:
    """Total each node's classes and name its majority. Rows of a pure node are done."""
    for row in range(len(labels)):
        if node_of[row] != LEAF:
            totals[node_of[row], labels[row]] += weights[row]
    n_present = np.zeros(len(totals), np.int64)
    for node in range(len(totals)):
        for label in range(totals.shape[1]):
            sums[node, _WEIGHT] += totals[node, label]
            n_present[node] += totals[node, label] > 0
            if totals[node, label] > totals[node, majority[node]]:
                majority[node] = label
    for row in range(len(labels)):
        if node_of[row] != LEAF and n_present[node_of[row]] < 2:
            node_of[row] = LEAF


@compiled
def _grow(
    X: np.ndarray,
    columns: tuple[np.ndarray, np.ndarray],
    labels: Ints,
    weights: Floats,
    n_classes: int,
    max_depth: int,
    feature_order: Ints,
) -> tuple[Ints, Ints, Floats, Ints]:
    most = 2 * min(len(X), 1 << min(max_depth, 40))
    children, features = np.full((most, 2), LEAF), np.full(most, LEAF)
    thresholds, majority = np.zeros(most), np.zeros(most, np.int64)
    node_of = np.empty(len(X), np.int64)  # counted from the first node of the level
    for row in range(len(X)):
        node_of[row] = 0 if weights[row] > 0 else LEAF
    start, stop = 0, 1
    for depth in range(max_depth + 1):
        totals, sums = np.zeros((stop - start, n_classes)), np.zeros((stop - start, 6))
        _weigh_level(node_of, labels, weights, totals, sums, majority[start:])
        if depth == max_depth or start == stop:
            break
        data, splits = (node_of, labels, weights), (features[start:], thresholds[start:])
        for feature in feature_order:
            _sweep(columns[0], columns[1], feature, data, totals, sums, splits)
        end = stop
        for node in range(start, stop):
            if features[node] != LEAF:
                children[node, 0], children[node, 1] = end, end + 1
                end += 2
        for row in range(len(X)):
            node = start + node_of[row]
            if node_of[row] == LEAF or features[node] == LEAF:
                node_of[row] = LEAF
            else:
                node_of[row] = children[node, int(X[row, features[node]] > thresholds[node])] - stop
        start, stop = stop, end
    return children[:stop], features[:stop], thresholds[:stop], majority[:stop]


def grow_tree(
    X: np.ndarray,
    presorted: SortedColumns,
    labels: Ints,
    weights: Floats,
    max_depth: int | None,
    rng: np.random.Generator,
) -> Tree:
    """Fit single-precision `X`, whose first rows are `presorted`. Tied features draw lots."""
    rest = SortedColumns(X[presorted.rows.shape[1] :])
    columns = _merge(presorted.values, presorted.rows, rest.values, rest.rows, weights)
    depth = len(X) if max_depth is None else int(max_depth)
    order = rng.permutation(X.shape[1])
    return Tree(*_grow(X, columns, labels, weights, int(labels.max()) + 1, depth, order))
