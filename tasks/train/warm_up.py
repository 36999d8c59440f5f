"""Loading the compiled code ahead of any timed fit, or compiling it if this is the first time."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numba.core import event

from skewbench.algorithms import FuzzySVC, WHMBoostClassifier


class _Announcer(event.Listener):
    def __init__(self, announce: Callable[[], None]) -> None:
        self._announce = announce

    def on_start(self, _: event.Event) -> None:
        self._announce()

    def on_end(self, _: event.Event) -> None:
        pass


def warm_up(on_compiling: Callable[[], None] = lambda: None) -> None:
    with event.install_listener("numba:compile", _Announcer(on_compiling)):
        _fit_once()


@cache
def _fit_once() -> None:
    X, y = np.random.default_rng(0).normal(size=(30, 2)), np.arange(30) % 3 // 2
    for estimator in (FuzzySVC(), WHMBoostClassifier(8, random_state=0)):
        estimator.fit(X, y).predict(X)
