"""The space in which a booster's SVMs work, and their labels for rows in it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.svm.kernels import GAUSSIAN, centre_of, lift
from skewbench.algorithms.svm.machine import Machine, machine_labels
from skewbench.algorithms.svm.training_kernel import squared_distances

# Rounding in a decision grows with C and with the rows' squared lengths. Up to this product, that
# of single precision is of the order of the solver's tolerance.
_MOST_IN_SINGLE_PRECISION = 200


@dataclass
class SVMSpace:
    """Rows are centred, and scaled so that gamma is 1."""

    centre: Floats
    scale: float
    precision: str

    @classmethod
    def around(cls, X: Floats, gamma: float, C: float) -> Self:
        centre = centre_of(X)
        squares = gamma * squared_distances(X, centre)
        typical = np.sqrt(squares @ squares / len(X))  # the outliers are the rows that suffer
        is_mild = max(C, 1) * (1 + typical) <= _MOST_IN_SINGLE_PRECISION
        return cls(centre, gamma**0.5, "float32" if is_mild else "float64")

    def lift(self, X: Floats) -> np.ndarray:
        return lift(X, self.centre, self.scale, self.precision)


def svm_labels(machines: list[Machine], vectors: np.ndarray, points: np.ndarray) -> Ints:
    """[machine, point], for machines that share their support vectors."""
    return machine_labels(machines, GAUSSIAN, 1.0, vectors, points)
