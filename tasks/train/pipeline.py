"""The pipeline of a trial, or of one inner fold: encode, sample, model."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.capabilities import Capabilities, Settings, capabilities_of, last_step
from skewbench.algorithms.fallback import note_fallback
from skewbench.algorithms.folds import ReencodedFolds
from skewbench.tasks.methods import parameters, samplers
from skewbench.tasks.methods.method import Method
from skewbench.tasks.model.encoder import TableEncoder, snap_categories
from skewbench.tasks.split.division import Divider, Pairs

_NESTED_FOLDS = 5


@dataclass
class TrainingData:
    """Typed rows. All that a pipeline learns, it learns from these alone."""

    frame: pd.DataFrame
    kinds: dict[str, str]
    divider: Divider  # the rows' labels, groups and times
    classes: list[str]
    present: Ints  # where `classes` lie among those of the rows that these were taken from
    given_folds: Pairs | None = None
    _encodings: dict[tuple[bool, bool], tuple[TableEncoder, Floats]] = field(default_factory=dict)

    def take(self, rows: Ints, folds: Pairs | None = None) -> Self:
        """Some of the rows, with the classes that they have numbered anew."""
        present, labels = np.unique(self.labels[rows], return_inverse=True)
        divider, classes = self.divider.take(rows, labels), [self.classes[at] for at in present]
        return type(self)(self.frame.iloc[rows], self.kinds, divider, classes, present, folds)

    @property
    def labels(self) -> Ints:
        return self.divider.labels

    @cached_property
    def folds(self) -> Pairs:
        """The study's inner folds; or, within one of those, new ones drawn in the same way."""
        folds, rows = self.given_folds, np.arange(len(self.labels))
        if folds is None:
            folds = self.divider.folds(rows, _NESTED_FOLDS, np.random.default_rng(0))
        return [(train, held) for train, held in folds if np.ptp(self.labels[train])]

    def encoded(
        self, use_labels: bool = True, as_codes: bool = False
    ) -> tuple[TableEncoder, Floats]:
        """Kept, since every candidate of a search begins with the same step."""
        if (use_labels, as_codes) not in self._encodings:
            encoder = TableEncoder(self.kinds, use_labels, as_codes)
            X = encoder.fit_transform(self.frame, self.labels, self.divider.groups)
            self._encodings[use_labels, as_codes] = encoder, X
        return self._encodings[use_labels, as_codes]


def fit_pipeline(
    method: Method,
    settings: Settings,
    data: TrainingData,
    seed: int,
    *,
    calibrate: bool = True,
    validation: tuple[pd.DataFrame, Ints] | None = None,
) -> Any:
    """Without `calibrate`, an estimator is spared any probabilities that cost it extra fits."""
    estimator, sampler = method.estimator(settings), method.sampler(settings)
    # Behind a sampler it would calibrate on resampled rows, so the pipeline is calibrated instead.
    if capabilities_of(estimator).calibrates_itself and (sampler is not None or not calibrate):
        estimator.probability = False
    can = capabilities_of(estimator)
    # Held-out rows' labels must not shape their own features. If the estimator holds rows out and
    # cannot take a matrix for each fold, only an encoding without labels ensures that.
    holds_out = can.tunes_itself or can.takes_folds
    # A sampler measures distances between rows, which codes and gaps do not have.
    with_codes = can.with_category_codes if sampler is None else None
    encoder, X = data.encoded(can.takes_reencoded_folds or not holds_out, with_codes is not None)
    if with_codes:
        estimator.set_params(**with_codes(encoder.holds_codes))
    pipeline = _pipeline(encoder, sampler, estimator, data, seed)
    options = {}
    if validation:
        options = {"model__X_val": encoder.transform(validation[0]), "model__y_val": validation[1]}
    tuner, folds = last_step(estimator), _folds_for(can, data, encoder, X)
    own_folds = getattr(tuner, "cv", None)
    if folds is not None:
        tuner.cv = folds
    np.random.seed(seed)  # for estimators that draw from the global generator
    pipeline[1:].fit(X, data.labels, **options)
    if folds is not None:
        tuner.cv = own_folds  # a saved model has no use for row numbers
    return pipeline


def _pipeline(
    encoder: TableEncoder, sampler: Any, estimator: Any, data: TrainingData, seed: int
) -> Any:
    blocks = encoder.category_blocks
    parameters.number_labels(estimator, data.classes)
    if sampler is None:
        return Pipeline([("encode", encoder), ("model", _told(estimator, blocks, seed))])

    from imblearn import FunctionSampler
    from imblearn.pipeline import Pipeline as SamplingPipeline

    parameters.number_labels(sampler, data.classes)
    sampler = samplers.suited_to(sampler, np.bincount(data.labels))
    return SamplingPipeline(
        [
            ("encode", encoder),
            ("sample", _told(sampler, blocks, seed)),
            ("snap", FunctionSampler(func=snap_categories, kw_args={"blocks": blocks})),
            ("model", _told(estimator, blocks, seed)),
        ]
    )


def _told(step: Any, category_blocks: list[list[int]], seed: int) -> Any:
    """The step, with a seed and the category columns wherever it has left them open."""
    columns = [column for block in category_blocks for column in block]
    for part in parameters.nested(step):
        if getattr(part, "random_state", 0) is None:
            part.random_state = seed
        if columns and capabilities_of(part).wants_categories:
            part.categorical_features = columns
    return step


def _folds_for(can: Capabilities, data: TrainingData, encoder: TableEncoder, X: Floats) -> Any:
    """The inner folds, which respect groups and time, as the estimator's `cv`; or None."""
    if not can.takes_folds:
        return None
    if can.takes_reencoded_folds:
        relearned = partial(encoder.relearned, X, data.frame, data.labels, data.divider.groups)
        # Where no label was used, all folds share one matrix, and so an SVM one kernel.
        return (
            ReencodedFolds(data.folds, relearned) if encoder.has_learned_from_labels else data.folds
        )
    n_held = sum(len(held) for _, held in data.folds)
    if not n_held or (can.needs_partition and n_held < len(X)):
        note_fallback("The inner folds do not hold out every row, so the method drew its own.")
        return None
    return data.folds
