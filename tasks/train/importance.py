"""Permutation importance: how much MAUC falls on test rows when one column is scrambled."""

import numpy as np
import pandas as pd

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.metrics import hand_till
from skewbench.tasks.model.classifier import Classifier

MOST_COLUMNS = 100
_PREDICTIONS = 6000  # for all the columns together, unless that leaves too few rows for each
_LEAST_ROWS, _MOST_ROWS = 60, 600
_CELLS_AT_ONCE = 5_000_000


def importances(
    classifier: Classifier, frame: pd.DataFrame, truth: Ints, seed: int
) -> dict[str, float]:
    """A column's new values come from all these rows; those scored are spread over the classes."""
    classes, rng = np.unique(truth), np.random.default_rng(seed)
    if len(classes) < 2:
        return {}
    encoder = classifier.encoder
    size = np.clip(_PREDICTIONS // len(encoder.kinds), _LEAST_ROWS, _MOST_ROWS) // len(classes)
    each = [rng.permutation(np.flatnonzero(truth == label))[: max(size, 2)] for label in classes]
    scored = np.concatenate(each)
    X, labels = encoder.transform(frame.iloc[scored]), truth[scored]
    donors = encoder.transform(frame.iloc[rng.integers(len(frame), size=len(scored))])
    places = _likeliest(encoder.places, X, labels)

    def scrambled(place: slice) -> Floats:
        changed = X.copy()
        changed[:, place] = donors[:, place]
        return changed

    # Many columns to a call, since a call costs a forest as much as thousands of rows do.
    variants, step, scores = [slice(0), *places.values()], max(1, _CELLS_AT_ONCE // X.size), []
    for batch in (variants[start : start + step] for start in range(0, len(variants), step)):
        probabilities = classifier.probabilities_of(np.vstack([scrambled(each) for each in batch]))
        scores += [hand_till(labels, each) for each in np.split(probabilities, len(batch))]
    return {
        name: round(scores[0] - score, 5) for name, score in zip(places, scores[1:], strict=True)
    }


def _likeliest(places: dict[str, slice], X: Floats, labels: Ints) -> dict[str, slice]:
    """Of a wide table, the columns whose means differ the most between the classes."""
    if len(places) <= MOST_COLUMNS:
        return places
    means = np.array([X[labels == label].mean(axis=0) for label in np.unique(labels)])
    gaps = means.var(axis=0) / (X.var(axis=0) + 1e-12)
    names = sorted(places, key=lambda name: -gaps[places[name]].max())
    return {name: places[name] for name in names[:MOST_COLUMNS]}
