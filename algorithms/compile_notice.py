"""Saying why the first fit on a machine takes so long."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from numba.core import event

NOTICE = "Compiling skewbench's solvers for this machine, which takes about a minute, once."


@cache
def _log_once() -> None:
    logging.getLogger("skewbench").warning(NOTICE)


class _Listener(event.Listener):
    """numba tells it of compiling, but not of loading what was compiled before."""

    react: Callable[[], None] = staticmethod(_log_once)

    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith(f"{__package__}."):
            self.react()

    def on_end(self, ended: event.Event) -> None:
        pass


_LISTENER = _Listener()


def listen() -> None:
    event.register("numba:compile", _LISTENER)


@contextmanager
def when_compiling(react: Callable[[], None]) -> Iterator[None]:
    """Call `react` before each function is compiled, in place of the notice."""
    before, _LISTENER.react = _LISTENER.react, react
    try:
        yield
    finally:
        _LISTENER.react = before
