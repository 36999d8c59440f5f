"""A weighted Gini tree that splits as scikit-learn's does, without sorting at every node.

The tree grows a level at a time. One sweep down a feature's sorted values scores the splits of
all the level's nodes, by the sum over both sides of (class weights squared) / (total weight).
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.boosting.sorted_columns import (
    SortedColumns,
    extended,
    keep_only,
    unpacked,
)
from skewbench.algorithms.compiled import compiled, inlined, span, unsigned
from skewbench.algorithms.threads import interruptibly, new_stop_flag

LEAF = -1
# Values closer than this are not split apart, as in scikit-learn.
_TIE = np.float32(1e-7)
# The lower side's sums come from subtraction, so a side lighter than this is rounding error.
_LEAST_SHARE = 1e-10
# Past so many cells times levels, a tree could keep Ctrl-C waiting.
_LONG_SWEEPS, _USUAL_FULL_DEPTH = 10**7, 50
_WEIGHT, _ABOVE, _ABOVE_SQUARES, _BELOW_SQUARES, _LAST, _BEST = range(6)


@dataclass
class Tree:
    children: Ints  # [node, left or right]; LEAF at a leaf
    features: Ints
    thresholds: Floats
    labels: Ints

    @classmethod
    def from_sklearn(cls, fitted: Any) -> Tree:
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


@inlined
def _consider(
    sums: Floats, node: Any, value: Any, feature: int, splits: tuple[Ints, Floats]
) -> None:
    """Split the node between `value` and the last one swept, if that beats its best so far."""
    above, below = sums[node, _ABOVE], sums[node, _WEIGHT] - sums[node, _ABOVE]
    purity = sums[node, _ABOVE_SQUARES] * below + sums[node, _BELOW_SQUARES] * above
    is_better = purity > sums[node, _BEST] * above * below
    is_gap = np.float32(sums[node, _LAST]) > value + _TIE
    if is_better & is_gap & (below > _LEAST_SHARE * above):
        sums[node, _BEST] = purity / (above * below)
        splits[0][node], splits[1][node] = feature, (sums[node, _LAST] + value) / 2


@compiled
def _sweep(
    columns: SortedColumns,
    feature_order: Ints,
    data: tuple[Ints, Ints, Floats],
    totals: Floats,
    sums: Floats,
    splits: tuple[Ints, Floats],
    given_up: np.ndarray,
) -> None:
    """Record each node's best feature and threshold in `splits`, until that flag is set."""
    (node_of, labels, weights), (entries, lengths, least) = data, columns
    swept, squares = np.empty_like(totals), np.zeros(len(totals))
    for node in range(len(totals)):
        for label in range(totals.shape[1]):
            squares[node] += totals[node, label] ** 2
    for feature in feature_order:
        if given_up[0]:
            return
        swept.fill(0.0)
        for node in range(len(totals)):
            sums[node, _ABOVE] = sums[node, _ABOVE_SQUARES] = 0.0
            sums[node, _BELOW_SQUARES], sums[node, _LAST] = squares[node], -np.inf
        for at in span(0, lengths[feature]):
            value, row = unpacked(entries[unsigned(feature), at])
            node, label, weight = unsigned(node_of[row]), unsigned(labels[row]), weights[row]
            _consider(sums, node, value, feature, splits)
            moved = swept[node, label]
            sums[node, _ABOVE_SQUARES] += weight * (2 * moved + weight)
            sums[node, _BELOW_SQUARES] -= weight * (2 * (totals[node, label] - moved) - weight)
            sums[node, _ABOVE] += weight
            swept[node, label], sums[node, _LAST] = moved + weight, value
        for node in range(len(totals)):
            _consider(sums, node, least[feature], feature, splits)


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
def _mark_open(node_of: Ints, is_open: np.ndarray) -> int:
    count = 0
    for row in range(len(node_of)):
        is_open[row] = node_of[row] != LEAF
        count += is_open[row]
    return count


@compiled
def _grow(
    X: np.ndarray,
    columns: SortedColumns,
    labels: Ints,
    weights: Floats,
    n_classes: int,
    max_depth: int,
    feature_order: Ints,
    given_up: np.ndarray,
) -> tuple[Ints, Ints, Floats, Ints]:
    most = 2 * min(len(X), 1 << min(max_depth, 40))
    children, features = np.full((most, 2), LEAF), np.full(most, LEAF)
    thresholds, majority = np.zeros(most), np.zeros(most, np.int64)
    node_of = np.empty(len(X), np.int64)  # counted from the first node of the level
    is_open = np.empty(len(X), np.bool_)
    for row in range(len(X)):
        node_of[row] = 0 if weights[row] > 0 else LEAF
    start, stop, n_open = 0, 1, _mark_open(node_of, is_open)
    for depth in range(max_depth + 1):
        totals, sums = np.zeros((stop - start, n_classes)), np.zeros((stop - start, 6))
        _weigh_level(node_of, labels, weights, totals, sums, majority[start:])
        if depth == max_depth or start == stop:
            break
        data, splits = (node_of, labels, weights), (features[start:], thresholds[start:])
        n_before, n_open = n_open, _mark_open(node_of, is_open)
        if n_open < n_before:
            keep_only(columns, is_open)
        _sweep(columns, feature_order, data, totals, sums, splits, given_up)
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
    """Fit single-precision `X`, whose first rows are `presorted`. Ties are broken at random."""
    depth, order = len(X) if max_depth is None else int(max_depth), rng.permutation(X.shape[1])
    columns, stop = extended(presorted, X, weights), new_stop_flag()
    grow = partial(_grow, X, columns, labels, weights, int(labels.max()) + 1, depth, order, stop)
    return Tree(*interruptibly(grow, stop, X.size * min(depth, _USUAL_FULL_DEPTH) > _LONG_SWEEPS))
