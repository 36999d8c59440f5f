"""An SVM for each pair of classes, along a path of Cs, and the vote among them."""

import warnings
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable
from sklearn.exceptions import ConvergenceWarning

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.compiled import compiled, inlined, unsigned
from skewbench.algorithms.svm.gram import Gram
from skewbench.algorithms.svm.solver import Dual, solve
from skewbench.algorithms.svm.warm_start import plan_step, restart
from skewbench.algorithms.threads import interruptibly


class Path(NamedTuple):
    """Each array's first axis is C. A pair's decision is positive for its later class."""

    coefs: Floats  # [rival class, row]: the row's beta in the pair of its class and the rival
    intercepts: Floats  # [pair], in the order of np.triu_indices
    margins: Floats  # [rival class, row]: that pair's decision at the row, held out or not
    ballots: Floats  # [votes or confidence, class, row]


@compiled
def cast_votes(ballots: Floats, first: int, second: int, decisions: Floats) -> None:
    for row in range(len(decisions)):
        ballots[0, first, row] += decisions[row] <= 0
        ballots[0, second, row] += decisions[row] > 0
    for row in range(len(decisions)):
        ballots[1, first, row] -= decisions[row]
        ballots[1, second, row] += decisions[row]


@register_jitable
def _score(votes: Any, confidence: Any) -> Any:
    """Confidence is squeezed so small that it only breaks ties."""
    return votes + confidence / (3 * (np.abs(confidence) + 1))


def class_scores(ballots: Floats) -> Floats:
    """As [class, row]."""
    return _score(ballots[0], ballots[1])


@compiled
def winners(ballots: Floats, rows: Ints) -> Ints:
    """The class with the best score at each of `rows`, for each of several sets of ballots."""
    found = np.zeros((len(ballots), len(rows)), np.int64)
    for at in range(len(ballots)):
        best = np.full(len(rows), -np.inf)
        for label in range(ballots.shape[2]):
            votes, confidence = ballots[at, 0, label], ballots[at, 1, label]
            for place in range(len(rows)):
                score = _score(votes[unsigned(rows[place])], confidence[unsigned(rows[place])])
                found[at, place] = label if score > best[place] else found[at, place]
                best[place] = max(best[place], score)
    return found


@compiled
def _empty_dual(labels: Ints, weights: Floats, first: int, second: int) -> Dual:
    rows, signs, size = np.empty_like(labels), np.empty(len(labels)), 0
    for row in range(len(labels)):
        if weights[row] > 0 and (labels[row] == first or labels[row] == second):
            rows[size], signs[size] = row, 1.0 if labels[row] == second else -1.0
            size += 1
    lower, upper, beta = np.zeros(size), np.zeros(size), np.zeros(size)
    return Dual(rows[:size], signs[:size], lower, upper, beta, np.zeros(len(labels)))


@inlined
def _fit_pair(
    gram: Gram,
    labels: Ints,
    Cs: Floats,
    weights: Floats,
    tol: float,
    fills: Floats,
    path: Path,
    pair: tuple[Any, int, int],
) -> float:
    number, first, second = pair
    dual = _empty_dual(labels, weights[0], first, second)
    rows = dual.rows
    bounds, fill, decisions = np.empty(len(rows)), np.empty(len(rows)), np.empty(len(labels))
    lopsided, worst_gap = 0.0, 0.0
    for index, row in enumerate(rows):
        fill[index] = fills[first + second - labels[row], row]
        lopsided += dual.signs[index]
    for step in range(len(Cs)):
        # With no rows on one side, the other side wins everywhere.
        intercept = np.sign(lopsided)
        if abs(lopsided) < len(rows):
            for index, row in enumerate(rows):
                bounds[index] = Cs[step] * weights[min(step, len(weights) - 1), row]
            growth = plan_step(dual, bounds, fill, Cs[step] / Cs[step - 1]) if step else 1.0
            restart(gram, dual, bounds, fill, growth)
            intercept, gap = solve(gram, dual, tol)
            worst_gap = max(worst_gap, gap)
            for index, row in enumerate(rows):
                rival = first + second - labels[row]
                path.coefs[step, rival, row] = dual.beta[index]
                if step == 0:
                    fills[rival, row] = abs(dual.beta[index]) / bounds[index]
        path.intercepts[step, number] = intercept
        for row in range(len(labels)):
            decisions[row] = dual.outputs[row] + intercept
            if labels[row] == first or labels[row] == second:
                path.margins[step, first + second - labels[row], row] = decisions[row]
        cast_votes(path.ballots[step], first, second, decisions)
    return worst_gap


def fit_path(
    gram: Gram,
    labels: Ints,
    n_classes: int,
    Cs: Floats,
    weights: Floats,
    tol: float,
    fills: Floats | None = None,
) -> Path:
    """Solve every pair of classes for each C, with row i bounded by C * weights[i].

    `weights` has one row, or one for each C. Rows of weight 0 are held out. `fills` holds each
    alpha's share of its bound at the first C, as [rival class, row]: it is read as the start and
    overwritten with the solution, so that a similar problem can start from there.
    """
    shape = (n_classes, len(labels))
    path = Path(
        coefs=np.zeros((len(Cs), *shape)),
        intercepts=np.zeros((len(Cs), n_classes * (n_classes - 1) // 2)),
        margins=np.zeros((len(Cs), *shape)),
        ballots=np.zeros((len(Cs), 2, *shape)),
    )
    fills = np.zeros(shape) if fills is None else fills
    fit = partial(_fit_pairs, gram, labels, Cs, np.atleast_2d(weights), float(tol), fills, path)
    check_gap(interruptibly(fit, gram.stop, is_long(*shape)), tol)
    return path


def is_long(n_classes: int, n_rows: int) -> bool:
    """Whether a solve could keep Ctrl-C waiting."""
    return n_classes * n_rows > 8_000


def check_gap(gap: float, tol: float) -> None:
    if not gap <= tol:
        message = "The SVM solver stopped short of its tolerance. Scale the features or lower C."
        warnings.warn(message, ConvergenceWarning, stacklevel=3)


@compiled
def _fit_pairs(
    gram: Gram, labels: Ints, Cs: Floats, weights: Floats, tol: float, fills: Floats, path: Path
) -> float:
    number, worst_gap = np.int64(0), 0.0
    for first in range(len(fills)):
        for second in range(first + 1, len(fills)):
            gap = _fit_pair(gram, labels, Cs, weights, tol, fills, path, (number, first, second))
            number, worst_gap = number + 1, max(worst_gap, gap)
    return worst_gap
