"""What the chosen model will do on new rows, in the terms of whoever must act on it."""

import numpy as np
from scipy.stats import beta

from skewbench.algorithms.arrays import Floats
from skewbench.algorithms.metrics import at_sizes, confusion, hand_till
from skewbench.algorithms.operating_point import TradeOff
from skewbench.tasks.goals import goal_in_words
from skewbench.tasks.records.advice import Advice, CalibrationBin, Catch, Interval, TradeOffPoint
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.train.final_model import Experience
from skewbench.tasks.train.held_out import HeldOut

# Steps of a whole percent, and finer ones among the first rows, where most teams work.
_SHARES = np.unique(np.r_[np.geomspace(1e-4, 0.05, 40), np.arange(1, 101) / 100].round(5))
_BIN_EDGES = [0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.975, 0.99, 1]  # as quantiles
_LEAST_BIN = 20
# A column is suspect if it holds this much of what a strong model knows beyond chance.
_NEARLY_EVERYTHING, _STRONG = 0.8, 0.75


def advise(dataset: Dataset, method: str, experience: Experience) -> Advice:
    goal, distinct = experience.goal, experience.held_out.once_each()
    calibration, point = distinct.finishing(goal)
    judged = distinct.cross_fitted(goal)
    importances = dict(sorted(experience.importances.items(), key=lambda pair: -pair[1]))
    positive = dataset.positive_number
    served = distinct.finished(calibration, point)
    return Advice(
        method=method,
        catches=_catches(dataset, experience.held_out.decided(goal), experience.units),
        goal=goal_in_words(goal) if goal else None,
        threshold=point.threshold if point and positive is not None else None,
        trade_off=[] if positive is None else _trade_off(served, positive),
        calibration=_calibration_bins(judged, positive),
        importances=importances,
        suspect=_suspect(importances, served),
    )


def _catches(dataset: Dataset, held: HeldOut, units: list[int]) -> list[Catch]:
    """Each class's rates over all the splits, times its rows in the table."""
    labels, sizes = list(dataset.classes), np.array(list(dataset.classes.values()))
    counts = confusion(held.truth, held.predictions.predicted, len(labels))
    expected = at_sizes(counts, sizes)
    # Rows that were never tested, or that share a group, add no certainty.
    tested = np.bincount(held.once_each().truth, minlength=len(labels))
    evidence = tested * np.array(units or sizes) / sizes
    positive, catches = dataset.positive_number, []
    for at in np.argsort(sizes, kind="stable").tolist() if positive is None else [positive]:
        caught, rest = expected[at, at], sizes.sum() - sizes[at]
        false_alarms = expected[:, at].sum() - caught
        low, high = _interval(caught / sizes[at], evidence[at])
        few, many = _interval(false_alarms / rest, evidence.sum() - evidence[at])
        catches.append(
            Catch(
                label=labels[at],
                rows=sizes[at],
                caught=caught,
                false_alarms=false_alarms,
                caught_between=(low * sizes[at], high * sizes[at]),
                false_alarms_between=(few * rest, many * rest),
            )
        )
    return catches


def _interval(rate: float, n_rows: float) -> Interval:
    """Jeffreys's, at 95%."""
    low, high = beta.ppf([0.025, 0.975], rate * n_rows + 0.5, (1 - rate) * n_rows + 0.5)
    return min(float(low), rate), max(float(high), rate)


def _trade_off(served: HeldOut, positive: int) -> list[TradeOffPoint]:
    curve = TradeOff.of(served.predictions.probabilities[:, positive], served.truth == positive)
    shares, recalls = curve.flagged / curve.flagged[-1], curve.caught / max(curve.caught[-1], 1)
    places = np.unique(shares.searchsorted(_SHARES))
    return [
        TradeOffPoint(threshold=curve.thresholds[at], flagged=shares[at], recall=recalls[at])
        for at in map(int, places)
    ]


def _calibration_bins(held: HeldOut, positive: int | None) -> list[CalibrationBin]:
    """Of the positive class; or, of more classes, of every class's probability together."""
    probabilities = held.predictions.probabilities
    is_true = np.eye(probabilities.shape[1], dtype=bool)[held.truth]
    columns = slice(None) if positive is None else [positive]
    chances, happened = probabilities[:, columns].ravel(), is_true[:, columns].ravel()
    order, ends = np.argsort(chances), [len(chances)]
    for edge in (round(share * len(chances)) for share in _BIN_EDGES[-2:0:-1]):
        ends += [edge] * (min(edge, ends[-1] - edge) >= _LEAST_BIN)
    return [_bin(chances[part], happened[part]) for part in np.split(order, ends[:0:-1])]


def _bin(chances: Floats, happened: np.ndarray) -> CalibrationBin:
    rate = float(happened.mean())
    return CalibrationBin(
        predicted=chances.mean(), observed=rate, between=_interval(rate, len(chances))
    )


def _suspect(importances: dict[str, float], held: HeldOut) -> str | None:
    if len(importances) < 2:
        return None
    name, most = next(iter(importances.items()))
    mauc = hand_till(held.truth, held.predictions.probabilities)
    is_alone = most >= _NEARLY_EVERYTHING * sum(max(each, 0) for each in importances.values())
    return name if mauc > _STRONG and is_alone and most > (mauc - 0.5) / 2 else None
