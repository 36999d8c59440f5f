"""Loading the compiled code ahead of any timed fit, or compiling it if this is the first time.

The code falls into parts that share little. A worker that finds its part being compiled by another
compiles a different one meanwhile, so that workers divide the wait instead of repeating it.
"""

import fcntl
import inspect
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType
from typing import IO, Any, NamedTuple

import numpy as np
from numba.core import event

from skewbench import algorithms
from skewbench.algorithms import (
    AutoImbalanceClassifier,
    FuzzySVCCV,
    SMOTEBoostClassifier,
    WHMBoostClassifier,
)
from skewbench.algorithms.auto import newton_tree
from skewbench.algorithms.boosting import tree
from skewbench.algorithms.boosting.base import BaseResamplingBooster
from skewbench.algorithms.compile_notice import when_compiling
from skewbench.algorithms.svm import separate_pairs, solver


class _Part(NamedTuple):
    estimator: Any  # the part is what this runs
    # Its file is the lock, since every process of an installation can open that.
    # Parts that share much share a lock.
    module: ModuleType

    def open_lock(self) -> IO[str]:
        return Path(inspect.getfile(self.module)).open()


_SVM = _Part(FuzzySVCCV([1], [1], refine=False), solver)
_BOOSTED_SVM = _Part(WHMBoostClassifier(1, svm_share=1, random_state=0), separate_pairs)
_LOOSE_SEARCH = _Part(FuzzySVCCV(cv=2, refine=False), separate_pairs)
_TREES = _Part(SMOTEBoostClassifier(1, random_state=0), tree)
_AUTO = _Part(AutoImbalanceClassifier(cv=2, random_state=0), newton_tree)
_PARTS = [_SVM, _BOOSTED_SVM, _TREES, _LOOSE_SEARCH, _AUTO]
_ready: set[_Part] = set()


def warm_up(on_compiling: Callable[[], None] = lambda: None, estimator: str = "") -> None:
    """For a built-in estimator, given as module:Name, only the parts that it runs."""
    needed = _parts_of(estimator)
    while missing := [part for part in needed if part not in _ready]:
        others = [part for part in _PARTS if part not in _ready and part not in needed]
        # These two end in exact solves, so they would compile those too.
        waiting = [] if _SVM in _ready else [_LOOSE_SEARCH, _AUTO]
        free = [part for part in missing + others if part not in waiting]
        if not any(_load(part, on_compiling) for part in free):
            with missing[0].open_lock() as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)  # to wait until it is done


def _parts_of(estimator: str) -> list[_Part]:
    module, _, name = estimator.partition(":")
    if module != algorithms.__name__:
        return _PARTS
    kind = getattr(algorithms, name)
    if issubclass(kind, BaseResamplingBooster):
        return [_BOOSTED_SVM, _TREES] if "svm_share" in kind().get_params() else [_TREES]
    return {FuzzySVCCV: [_SVM, _LOOSE_SEARCH], AutoImbalanceClassifier: [_SVM, _AUTO]}.get(kind, [])


def _load(part: _Part, on_compiling: Callable[[], None]) -> bool:
    """False if it has to be compiled, and another process is doing that."""
    X, y = np.random.default_rng(0).normal(size=(30, 2)), np.arange(30) % 3 // 2
    with part.open_lock() as lock:

        def claim() -> None:
            on_compiling()
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)

        saving = _SaveInTurn()
        try:
            with (
                when_compiling(claim),
                event.install_listener("numba:compile", saving),
                event.install_listener("numba:compiler_lock", saving),
            ):
                part.estimator.fit(X, y).predict(X)
        except BlockingIOError:
            return False
    _ready.add(part)
    return True


class _SaveInTurn(event.Listener):
    """Two processes that saved one function at once, for different types, could mix them up.

    numba saves a function between the end of compiling it and the release of its own lock.
    """

    def __init__(self) -> None:
        self._held = ExitStack()

    def on_start(self, started: event.Event) -> None:
        pass

    def on_end(self, ended: event.Event) -> None:
        self._held.close()
        if ended.kind == "numba:compile":
            lock = self._held.enter_context(Path(__file__).open())  # noqa: SIM115
            fcntl.flock(lock, fcntl.LOCK_EX)
