"""Label noise, for studies of how methods bear it."""

import numpy as np

from skewbench.algorithms.arrays import Ints


def flipped(labels: Ints, rows: Ints, share: float, rng: np.random.Generator) -> Ints:
    """The labels, with `share` of each class's `rows` given another class at random.

    The draws do not depend on the share, so a higher one flips all that a lower one does.
    """
    noisy, n_classes = labels.copy(), labels.max() + 1
    for label in range(n_classes):
        own = rng.permutation(rows[labels[rows] == label])
        others = (label + rng.integers(1, n_classes, len(own))) % n_classes
        # Rounded at random, so that a class of a few rows gets its share on average.
        count = int(share * len(own) + rng.random())
        noisy[own[:count]] = others[:count]
    return noisy
