"""What a category says of the class: its log odds, shrunk toward the table's own."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import logit

from skewbench.algorithms.arrays import Floats, Ints

_FOLDS = 5
# Even where categories seem alike, one that holds this many rows of a class is half believed.
_MOST_DOUBT = 100


@dataclass
class TargetEncoding:
    prior_rows: Floats  # for each class, the rows of the table's own mix added to every category
    log_odds: Floats  # [category, class], less the table's; the last is 0, for unseen values

    @classmethod
    def fit(cls, places: Ints, labels: Ints, n_categories: int) -> Self:
        """The shrinkage is the beta-binomial one, from how far categories differ beyond chance."""
        counts = _counts(places, labels, n_categories, int(labels.max()) + 1)
        sizes, shares = counts.sum(axis=1, keepdims=True), _shares(counts)
        chi_square = ((counts - sizes * shares) ** 2 / (sizes * shares * (1 - shares))).sum(axis=0)
        repeats = len(labels) - (sizes**2).sum() / len(labels) - (n_categories - 1)
        correlation = (chi_square - (n_categories - 1)) / max(repeats, 1)
        prior_rows = 1 / np.clip(correlation, shares / _MOST_DOUBT, 0.5) - 1
        return cls(prior_rows, np.zeros((n_categories + 1, len(shares)))).refitted(places, labels)

    def refitted(self, places: Ints, labels: Ints) -> Self:
        counts = _counts(places, labels, *self.log_odds.shape)
        shares, prior = _shares(counts), self.prior_rows
        shrunk = (counts + prior * shares) / (counts.sum(axis=1, keepdims=True) + prior)
        return replace(self, log_odds=logit(shrunk) - logit(shares))

    def encode(self, places: Ints) -> Floats:
        return self.log_odds[places, -self.width :]

    def cross_fitted(self, places: Ints, labels: Ints, groups: Ints | None) -> Floats:
        """For the training rows: each encoded without its own label, or any from its group."""
        units = (
            np.arange(len(labels)) if groups is None else np.unique(groups, return_inverse=True)[1]
        )
        folds = np.random.default_rng(0).permutation(units.max() + 1)[units] % _FOLDS
        encoded = np.empty((len(labels), self.width))
        for held in (folds == fold for fold in range(_FOLDS)):
            encoded[held] = self.refitted(places[~held], labels[~held]).encode(places[held])
        return encoded

    @property
    def width(self) -> int:
        """Of two classes, one tells all."""
        n_classes = self.log_odds.shape[1]
        return 1 if n_classes == 2 else n_classes


def _counts(places: Ints, labels: Ints, n_categories: int, n_classes: int) -> Ints:
    cells = np.bincount(places * n_classes + labels, minlength=n_categories * n_classes)
    return cells.reshape(n_categories, n_classes)


def _shares(counts: Ints) -> Floats:
    """Half a row more for each class keeps the odds finite."""
    return (counts.sum(axis=0) + 0.5) / (counts.sum() + 1)
