"""Setting a model against rows that it has not seen."""

import numpy as np
import pandas as pd

from skewbench.algorithms.arrays import Ints
from skewbench.algorithms.metrics import confusion
from skewbench.algorithms.scoring import METRICS, Predictions
from skewbench.tasks.model.drift import Histogram
from skewbench.tasks.model.expectation import Expectation
from skewbench.tasks.records.advice import Check, Interval

_MATTERS = 0.01  # a smaller fall, as a share of the usual score, is no decay however sure it is
_DRIFTED, _DRIFT_P = 0.1, 0.01


def with_scores(
    check: Check, truth: Ints, predictions: Predictions, expectation: Expectation | None
) -> Check:
    counts = confusion(truth, predictions.predicted, len(check.classes))
    found: dict[str, object] = {"labelled_rows": len(truth), "confusion": counts.tolist()}
    if len(np.unique(truth)) < 2:
        remark = "Scores need labelled rows of two classes, so there are none."
        return check.model_copy(update=found | {"remarks": [*check.remarks, remark]})
    if expectation is None:
        positive = check.classes.index(check.positive) if check.positive else None
        scores = Expectation.of(truth, predictions, positive, None, 1).scores(truth, predictions)
        return check.model_copy(update=found | {"metrics": scores})
    scores, usual = expectation.scores(truth, predictions), expectation.usual()
    expected = expectation.intervals(len(truth))
    fallen = [n for n in expectation.watched if _has_fallen(n, scores[n], usual[n], expected[n])]
    found |= {"metrics": scores, "usual": usual, "expected": expected}
    return check.model_copy(update=found | {"fallen": fallen, "decayed": bool(fallen)})


def _has_fallen(metric: str, score: float, usual: float, expected: Interval) -> bool:
    margin = _MATTERS * abs(usual)
    if METRICS[metric].higher_is_better:
        return score < min(expected[0], usual - margin)
    return score > max(expected[1], usual + margin)


def with_drift(check: Check, typed: pd.DataFrame, histograms: dict[str, Histogram]) -> Check:
    found = {name: each.drift(typed[name]) for name, each in histograms.items() if len(typed)}
    names = sorted(found, key=lambda name: -found[name].psi)
    drifted = [n for n in names if found[n].psi > _DRIFTED and found[n].p < _DRIFT_P / len(names)]
    drift = {name: round(found[name].psi, 4) for name in names}
    return check.model_copy(update={"drift": drift, "drifted": drifted})
