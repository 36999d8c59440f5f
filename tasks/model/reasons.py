"""Why a row got its prediction: the columns whose typical values would weaken it the most."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from skewbench.algorithms.alignment import log_odds
from skewbench.algorithms.arrays import Floats, Ints
from skewbench.tasks.model.classifier import Classifier
from skewbench.tasks.values.text import as_text

_TYPICAL = (1 / 2, 1 / 6, 5 / 6)  # quantiles of a column in training, the median first
_PASSES = 40  # of the model over the rows, which bounds the time
_ROWS_AT_ONCE = 10_000
_SAMPLE_ROWS = 5000


@dataclass
class Explainer:
    typical: Floats  # [quantile, encoded column]
    columns: list[str]  # the most important first

    @classmethod
    def of(cls, classifier: Classifier, frame: pd.DataFrame, importances: dict[str, float]) -> Self:
        rows = frame.iloc[:: max(1, len(frame) // _SAMPLE_ROWS)].reset_index(drop=True)
        places = [int(share * len(rows)) for share in _TYPICAL]
        kinds = classifier.encoder.kinds
        typical = pd.DataFrame({name: rows[name].sort_values().array[places] for name in kinds})
        columns = sorted(kinds, key=lambda name: -importances.get(name, -np.inf))
        return cls(classifier.encoder.transform(typical), columns)

    @classmethod
    def without_training_rows(cls, classifier: Classifier) -> Self:
        """Encoded, 0 is a number's mean, and a category that says nothing."""
        places = classifier.encoder.places
        return cls(np.zeros((1, max(each.stop for each in places.values()))), list(places))

    def effects(
        self, classifier: Classifier, frame: pd.DataFrame, predicted: Ints, at_least: int
    ) -> pd.DataFrame:
        """How much each column adds to the log odds of each row's predicted class."""
        columns = self.columns[: max(_PASSES - 8, at_least)]
        # The passes that are left go to the most important columns, two more to each.
        n_thorough = max(_PASSES - len(columns), 0) // 2
        parts, encoder = [], classifier.encoder
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            X = encoder.transform(frame.iloc[start : start + _ROWS_AT_ONCE])
            classes = predicted[start : start + _ROWS_AT_ONCE]
            own = classifier.probabilities_of(X)[np.arange(len(X)), classes]
            effects = {}
            for rank, name in enumerate(columns):
                values = self.typical[
                    : len(self.typical) if rank < n_thorough else 1, encoder.places[name]
                ]
                others = _mean_with(values, classifier, X, encoder.places[name], classes, own)
                effects[name] = log_odds(own) - log_odds(others)
            parts.append(pd.DataFrame(effects))
        return pd.concat(parts, ignore_index=True)


def _mean_with(
    values: Floats, classifier: Classifier, X: Floats, place: slice, classes: Ints, own: Floats
) -> Floats:
    """Each row's probability of its class, averaged over these values in one column's place."""
    total = np.zeros(len(X))
    for value, times in zip(*np.unique(values, axis=0, return_counts=True), strict=True):
        rows, chances = np.flatnonzero((X[:, place] != value).any(axis=1)), own.copy()
        if len(rows):
            changed = X[rows]
            changed[:, place] = value
            chances[rows] = classifier.probabilities_of(changed)[
                np.arange(len(rows)), classes[rows]
            ]
        total += times * chances
    return total / len(values)


def reason_columns(count: int) -> list[str]:
    return [f"reason_{rank}" for rank in range(1, count + 1)]


def reasons(effects: pd.DataFrame, raw: pd.DataFrame, count: int) -> dict[str, np.ndarray]:
    """`reason_1` and on: a column, its value as written, and its effect."""
    # Rounded, so that the last bits of a batch's arithmetic cannot change a row's order.
    sizes = effects.to_numpy().round(6)
    order = np.argsort(-sizes, axis=1, kind="stable")[:, :count]
    written = np.array(
        [as_text(raw[name]).replace("", None).fillna("blank").str[:80] for name in effects],
        dtype=object,
    )
    rows, names, table = np.arange(len(raw)), effects.columns.to_numpy(object), {}
    for title, places in zip(reason_columns(count), order.T, strict=False):
        sized = np.char.mod(" (%+.2f)", sizes[rows, places].round(2) + 0).astype(object)
        table[title] = names[places] + " = " + written[places, rows] + sized
    return table
