"""Checks that the estimators share."""

from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_random_state, check_scalar, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from skewbench.algorithms.arrays import Floats, Ints

LARGEST_SINGLE = 1e38  # trees work in single precision
LARGEST_SQUARABLE = 1e140  # with room to add the squares up


@dataclass
class TrainingSet:
    """The rows that have weight, with their classes numbered from 0."""

    X: Floats
    labels: Ints
    weights: Floats
    classes: np.ndarray  # every class that y names
    present: Ints  # the places in `classes` of those that have weight
    kept: np.ndarray  # a mask over the rows that were passed in


def training_set(
    estimator: BaseEstimator, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
) -> TrainingSet:
    are_labels = type(y) is np.ndarray and y.dtype.kind in "biu"
    is_ready = are_labels and _is_ready(X) and np.shape(y) == np.shape(X)[:1]
    rows, targets = validate_data(
        estimator, X, y, skip_check_array=is_ready, dtype=np.float64, order="C"
    )
    tags = get_tags(estimator)
    if targets.dtype.kind not in "biuU":
        check_classification_targets(targets)
    if tags.input_tags.pairwise and rows.shape[0] != rows.shape[1]:
        raise ValueError(f"A precomputed kernel must be square; this one is {rows.shape}.")
    weights = _weights(sample_weight, len(rows))
    classes, codes = np.unique(targets, return_inverse=True)
    kept = weights > 0
    present = np.arange(len(classes))
    if not kept.all():
        rows = rows[np.ix_(kept, kept)] if tags.input_tags.pairwise else rows[kept]
        present, codes = np.unique(codes[kept], return_inverse=True)
    if len(present) < 2:
        raise ValueError("Fitting needs rows of two classes or more; these have one class.")
    if len(present) > 2 and not tags.classifier_tags.multi_class:
        raise ValueError(f"Only binary classification is supported; y has {len(present)} classes.")
    return TrainingSet(rows, codes, weights[kept], classes, present, kept)


def _weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = check_array(
        sample_weight,
        ensure_2d=False,
        dtype=np.float64,
        ensure_non_negative=True,
        input_name="sample_weight",
    )
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but there are {n_rows} rows.")
    if not weights.any():
        raise ValueError("Sample weights must not all be zero.")
    return weights


def new_rows(estimator: BaseEstimator, X: ArrayLike) -> Floats:
    check_is_fitted(estimator)
    return validate_data(
        estimator, X, reset=False, skip_check_array=_is_ready(X), dtype=np.float64, order="C"
    )


def _is_ready(X: Any) -> bool:
    """Whether scikit-learn would pass X as it is. Asking it is a twentieth of a small fit."""
    is_matrix = type(X) is np.ndarray and X.ndim == 2 and X.size > 0
    return is_matrix and X.dtype == np.float64 and X.flags.c_contiguous and np.isfinite(X).all()


def widen(columns: Floats, present: ArrayLike, n_classes: int, fill: float = 0.0) -> Floats:
    """Give every class a column, those that were not fitted included."""
    wide = np.full((len(columns), n_classes), fill)
    wide[:, np.asarray(present)] = columns
    return wide


def check_magnitude(X: Floats, most: float) -> None:
    if (largest := max(X.max(), -X.min())) > most:
        column = np.abs(X).max(axis=0).argmax()
        raise ValueError(
            f"Column {column} of X reaches {largest:.3g}, but values past {most:g} are too large "
            "to compute with. Scale the features."
        )


def check_positive(value: Any, name: str) -> None:
    if not (isinstance(value, Real) and 0 < float(value) < np.inf):
        raise ValueError(f"{name} must be a positive number, not {value!r}.")


def check_gamma(gamma: Any) -> None:
    if gamma != "scale":
        check_positive(gamma, "gamma, unless it is 'scale',")


def check_count(value: Any, name: str) -> None:
    check_scalar(value, name, Integral, min_val=1)


def check_share(value: Any, name: str) -> None:
    if not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise ValueError(f"{name} must be a number from 0 to 1, not {value!r}.")


def check_choice(value: Any, name: str, choices: Collection[Any]) -> None:
    if value not in tuple(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def generator(random_state: Any) -> np.random.Generator:
    """A generator from any of scikit-learn's kinds of `random_state`."""
    if not isinstance(random_state, Integral):
        random_state = check_random_state(random_state).randint(2**31)
    return np.random.default_rng(random_state)
