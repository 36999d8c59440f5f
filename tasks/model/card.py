"""What a saved model remembers of its training, so that it can be checked and explained."""

from dataclasses import dataclass

from skewbench.tasks.model.drift import Histogram
from skewbench.tasks.model.expectation import Expectation
from skewbench.tasks.model.reasons import Explainer


@dataclass
class ModelCard:
    expectation: Expectation
    histograms: dict[str, Histogram]
    explainer: Explainer
    identifiers: list[str]
