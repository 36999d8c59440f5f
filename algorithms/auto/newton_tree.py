"""One tree of a booster, with a value for each output in every node.

G and H are a node's sums of the loss's negative gradient and of its curvature. From its parent's
value v, a node takes a damped Newton step:

    value = v + (G - H v) / (H + damping),    gain = (G - H v)^2 / (H + damping).

So a node of few rows stays near its parent, which lets a tree go deep without harm.
"""

from typing import NamedTuple

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.auto.bins import BinnedRows
from skewbench.algorithms.compiled import compiled, inlined, span, unsigned

_LEAST_GAIN = 1e-9  # less is rounding error


class Growth(NamedTuple):
    depth: int
    damping: float
    column_share: float  # the chance that a node considers a column
    cuts_at_random: bool  # or else at the best place in a column


class Nodes(NamedTuple):
    """Of one tree, or of many end to end."""

    columns: Ints
    thresholds: Floats
    jumps: Ints  # from a node to its lower child, which the upper follows; 0 at a leaf
    values: Floats  # [node, output]


@compiled
def add_leaves(nodes: Nodes, roots: Ints, X: Floats, scores: Floats) -> None:
    columns, thresholds, jumps, values = nodes
    for row in range(len(X)):
        for node in roots:
            while jumps[node]:
                node += jumps[node] + (X[row, columns[node]] > thresholds[node])
            for output in range(scores.shape[1]):
                scores[row, output] += values[node, output]


@compiled
def grow(
    data: BinnedRows, rows: Ints, derivatives: Floats, growth: Growth, rng: np.random.Generator
) -> Nodes:
    """On `rows`, which it reorders. `derivatives` is [output, row, gradient or curvature]."""
    n_outputs, most = len(derivatives), 2 ** (growth.depth + 1)
    columns, thresholds = np.zeros(most, np.int64), np.zeros(most)
    jumps, values = np.zeros(most, np.int64), np.zeros((most, n_outputs))
    # A waiting node's histogram has the same place here as the node has in `waiting`.
    histograms = np.empty((growth.depth + 1, n_outputs, 2, len(data.upper_edges)))
    _sum_up(data, rows, derivatives, histograms[0])
    for output in range(n_outputs):
        gradient, curvature = histograms[0, output, 0, -1], histograms[0, output, 1, -1]
        values[0, output] = _stepped(0.0, gradient, curvature, growth.damping)
    waiting, n_nodes = [(0, 0, len(rows), 1)], 1
    while waiting:
        node, start, stop, level = waiting.pop()
        own, spare = histograms[len(waiting)], histograms[len(waiting) + 1]
        column, cut = _best_split(data, rows[start:stop], own, values[node], growth, rng)
        if column < 0:
            continue
        columns[node], thresholds[node] = column, data.upper_edges[cut]
        child, jumps[node], n_nodes = n_nodes, n_nodes - node, n_nodes + 2
        _step_children(own, cut, values, node, child, growth.damping)
        if level < growth.depth:
            last_bin = cut - data.column_starts[column]
            middle = start + _partition(rows[start:stop], data.by_column[column], last_bin)
            lower, upper = (child, start, middle, level + 1), (child + 1, middle, stop, level + 1)
            smaller, larger = (lower, upper) if middle - start < stop - middle else (upper, lower)
            _sum_up(data, rows[smaller[1] : smaller[2]], derivatives, spare)
            _subtract(own.reshape(-1), spare.reshape(-1))
            waiting.append(larger)
            waiting.append(smaller)
    return Nodes(columns[:n_nodes], thresholds[:n_nodes], jumps[:n_nodes], values[:n_nodes])


@inlined
def _stepped(value: float, gradient: float, curvature: float, damping: float) -> float:
    return value + (gradient - curvature * value) / (curvature + damping)


@inlined
def _gain(value: float, gradient: float, curvature: float, damping: float) -> float:
    residual = gradient - curvature * value
    return residual * residual / (curvature + damping)


@compiled
def _sum_up(data: BinnedRows, rows: Ints, derivatives: Floats, histogram: Floats) -> None:
    """As [output, G or H, bin], running along each column. So any column's last bin has totals."""
    listed, row_starts, starts = data.listed, data.row_starts, data.column_starts
    for output in range(len(derivatives)):
        gradients, curvatures = histogram[output, 0], histogram[output, 1]
        gradients[:], curvatures[:] = 0.0, 0.0
        all_gradient = all_curvature = 0.0
        for row in rows:
            gradient, curvature = derivatives[output, row, 0], derivatives[output, row, 1]
            all_gradient += gradient
            all_curvature += curvature
            for at in span(row_starts[row], row_starts[row + 1]):
                gradients[listed[at]] += gradient
                curvatures[listed[at]] += curvature
        for column, commonest in enumerate(data.commonest):
            # No row lists the commonest bin, so the sums close in on it from both ends.
            gradient = curvature = 0.0
            for at in span(starts[column], commonest):
                gradients[at] = gradient = gradient + gradients[at]
                curvatures[at] = curvature = curvature + curvatures[at]
            gradient, curvature = all_gradient, all_curvature
            for back in span(1, starts[column + 1] - commonest + 1):
                at = unsigned(starts[column + 1]) - back
                gradients[at], gradient = gradient, gradient - gradients[at]
                curvatures[at], curvature = curvature, curvature - curvatures[at]


@compiled
def _subtract(whole: Floats, part: Floats) -> None:
    for at in range(len(whole)):
        whole[at] -= part[at]


@compiled
def _best_split(
    data: BinnedRows,
    rows: Ints,
    histogram: Floats,
    values: Floats,
    growth: Growth,
    rng: np.random.Generator,
) -> tuple[int, int]:
    """The column, or -1 if none gains; and the last bin of the lower side."""
    best, found, gains = _LEAST_GAIN, (-1, -1), np.zeros(histogram.shape[2])
    starts, by_column, damping = data.column_starts, data.by_column, growth.damping
    for column in range(len(by_column) if len(rows) > 1 else 0):
        if rng.random() >= growth.column_share:
            continue
        first, stop = starts[column], starts[column + 1] - 1
        if growth.cuts_at_random and stop - first > 1:
            first = min(first + _between_two_rows(by_column, column, rows, rng), stop - 1)
            stop = first + 1
        for output, value in enumerate(values):
            all_gradient, all_curvature = histogram[output, 0, -1], histogram[output, 1, -1]
            unsplit = _gain(value, all_gradient, all_curvature, damping)
            for at in span(first, stop):
                gradient, curvature = histogram[output, 0, at], histogram[output, 1, at]
                upper = _gain(value, all_gradient - gradient, all_curvature - curvature, damping)
                gains[at] += _gain(value, gradient, curvature, damping) + upper - unsplit
        for at in span(first, stop):
            if gains[at] > best:
                best, found = gains[at], (column, int(np.int64(at)))
    return found


@inlined
def _between_two_rows(
    by_column: np.ndarray, column: int, rows: Ints, rng: np.random.Generator
) -> int:
    """A cut at random between two of them. If they share a bin, at either edge of that."""
    one = int(np.int64(by_column[column, rows[int(rng.random() * len(rows))]]))
    other = int(np.int64(by_column[column, rows[int(rng.random() * len(rows))]]))
    low, high = min(one, other), max(one, other)
    if low == high:
        low, high = max(low - 1, 0), high + 1
    return low + int(rng.random() * (high - low))


@compiled
def _step_children(
    histogram: Floats, cut: int, values: Floats, parent: int, child: int, damping: float
) -> None:
    for output, value in enumerate(values[parent]):
        gradient, curvature = histogram[output, 0, cut], histogram[output, 1, cut]
        values[child, output] = _stepped(value, gradient, curvature, damping)
        gradient = histogram[output, 0, -1] - gradient
        curvature = histogram[output, 1, -1] - curvature
        values[child + 1, output] = _stepped(value, gradient, curvature, damping)


@compiled
def _partition(rows: Ints, bins: np.ndarray, last_bin: int) -> int:
    """Put the lower side's rows first, and count them. Each side keeps its order."""
    upper, n_lower, n_upper = np.empty_like(rows), 0, 0
    for row in rows:
        # Written to both sides, since a branch here could not be predicted.
        rows[n_lower] = upper[n_upper] = row
        n_lower += bins[row] <= last_bin
        n_upper += bins[row] > last_bin
    for at in range(n_upper):
        rows[n_lower + at] = upper[at]
    return n_lower
