"""Compiled code in threads: to use more cores, and to hear Ctrl-C while it runs.

Compiled functions release the interpreter's lock, but never look for signals. So a long one runs
in a thread while the main thread waits, and watches a flag that tells it to give up.
"""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from numbers import Integral

import numpy as np
from joblib import effective_n_jobs

_BATCH_ROWS = 4096


def thread_count(n_jobs: int | None) -> int:
    """As in scikit-learn: None is one thread, and -1 is one for each core."""
    if n_jobs is not None and not (isinstance(n_jobs, Integral) and n_jobs):
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")
    return 1 if n_jobs is None else effective_n_jobs(n_jobs)


def new_stop_flag() -> np.ndarray:
    return np.zeros(1, dtype=bool)


def in_threads[Result](
    calls: Sequence[Callable[[], Result]], n_threads: int, stop: np.ndarray | None = None
) -> list[Result]:
    """Each call's result. If one fails or is interrupted, `stop` is set for the others."""
    if min(n_threads, len(calls)) <= 1:
        return [call() for call in calls]
    return _in_pool(calls, n_threads, stop)


def map_rows(
    function: Callable[[np.ndarray], np.ndarray],
    X: np.ndarray,
    n_threads: int,
    size: int = _BATCH_ROWS,
) -> np.ndarray:
    """`function(X)`, a batch of rows at a time, which also bounds its memory."""
    if len(X) <= size:
        return function(X)
    calls = [partial(function, X[start : start + size]) for start in range(0, len(X), size)]
    return np.concatenate(in_threads(calls, n_threads))


def interruptibly[Result](call: Callable[[], Result], stop: np.ndarray, is_long: bool) -> Result:
    """The result of compiled code that returns early once `stop` is set."""
    result = _in_pool([call], 1, stop)[0] if is_long and _is_main_thread() else call()
    if stop[0]:
        raise KeyboardInterrupt
    return result


def _in_pool[Result](
    calls: Sequence[Callable[[], Result]], n_threads: int, stop: np.ndarray | None
) -> list[Result]:
    pool = ThreadPoolExecutor(n_threads)
    try:
        return list(pool.map(lambda call: call(), calls))
    except BaseException:
        if stop is not None:
            stop[0] = True
        raise
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def plain_interrupts() -> Iterator[None]:
    """Ctrl-C as itself. If it comes while numba hands back a result, it is wrapped."""
    try:
        yield
    except SystemError as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise cause from None
        raise


def processor_time() -> float:
    """Of this thread, and for the main thread of those that it waits for."""
    return time.process_time() if _is_main_thread() else time.thread_time()


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
