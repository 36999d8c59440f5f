"""The papers' two ways of rebalancing, as imbalanced-learn samplers."""

from abc import abstractmethod
from typing import Any

import numpy as np
from imblearn.base import BaseSampler
from numpy.typing import ArrayLike
from scipy import sparse

from skewbench.algorithms import validation
from skewbench.algorithms.arrays import Ints
from skewbench.algorithms.sampling import sizes as plans
from skewbench.algorithms.sampling.resampler import Resampler


class _RandomBalancer(BaseSampler):
    # These are what imbalanced-learn asks of a sampler that picks the sizes itself.
    _sampling_type = "bypass"
    _parameter_constraints: dict[str, Any] = {}
    sampling_strategy = "auto"

    handles_small_classes = True  # so a study need not lower `k_neighbors` for it
    k_neighbors: int
    categorical_features: ArrayLike | None
    random_state: Any

    @abstractmethod
    def _plan(self, sizes: Ints, rng: np.random.Generator) -> Ints: ...

    def _fit_resample(self, X: Any, y: np.ndarray) -> tuple[Any, np.ndarray]:
        validation.check_count(self.k_neighbors, "k_neighbors")
        classes, labels = np.unique(y, return_inverse=True)
        dense = np.asarray(X.toarray() if sparse.issparse(X) else X, dtype=float)
        resampler = Resampler(
            dense, labels, np.arange(len(y)), self.k_neighbors, self.categorical_features
        )
        rng = validation.generator(self.random_state)
        sizes = self._plan(resampler.sizes, rng)
        self.sampling_strategy_ = dict(zip(classes.tolist(), sizes.tolist(), strict=True))
        draw = resampler.draw(sizes, rng)
        synthetic = draw.synthetic if X.dtype.kind == "f" else draw.synthetic.round()
        kept = np.sort(draw.kept)
        rows = np.vstack([dense[kept], synthetic]).astype(X.dtype)
        targets = np.concatenate([y[kept], classes[draw.synthetic_labels]])
        return (type(X)(rows) if sparse.issparse(X) else rows), targets


class AverageSizeBalancer(_RandomBalancer):
    """Random balance by average size: every class moves one random share of the way to the mean.

    Large classes are under-sampled at random, and small ones grown by SMOTE.

    Parameters
    ----------
    k_neighbors : int
        SMOTE's neighbours; fewer in a class that is too small.
    categorical_features : column numbers or mask
        Columns that encode a category, and so are copied instead of interpolated.
    random_state : int, RandomState or None

    Attributes
    ----------
    sampling_strategy_ : the size drawn for each class.
    """

    def __init__(
        self,
        *,
        k_neighbors: int = 5,
        categorical_features: ArrayLike | None = None,
        random_state: Any = None,
    ) -> None:
        self.k_neighbors = k_neighbors
        self.categorical_features = categorical_features
        self.random_state = random_state

    def _plan(self, sizes: Ints, rng: np.random.Generator) -> Ints:
        return plans.toward_average(sizes, rng)


class AdjustableRandomBalancer(_RandomBalancer):
    """Adjustable random balance: two classes get random sizes with the same total.

    The majority's size is drawn from (1 - ratio) x majority to majority + ratio x minority.
    Of more than two classes, the largest and the smallest trade rows and the rest stay.
    Other parameters are as in `AverageSizeBalancer`.
    """

    def __init__(
        self,
        ratio: float = 0.5,
        *,
        k_neighbors: int = 5,
        categorical_features: ArrayLike | None = None,
        random_state: Any = None,
    ) -> None:
        self.ratio = ratio
        self.k_neighbors = k_neighbors
        self.categorical_features = categorical_features
        self.random_state = random_state

    def _plan(self, sizes: Ints, rng: np.random.Generator) -> Ints:
        validation.check_share(self.ratio, "ratio")
        ends = np.argsort(sizes, kind="stable")[[0, -1]]
        drawn = sizes.copy()
        drawn[ends] = plans.adjustable_random_balance(sizes[ends], rng, self.ratio)
        return drawn
