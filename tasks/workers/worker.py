"""One worker process, replaced whenever a fit hangs, outgrows its memory or kills it."""

import os
import pickle
import select
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import CancelledError
from functools import cache
from typing import Any

from skewbench.tasks.processes import SupervisedProcess
from skewbench.tasks.workers.executor import COMPILING, Limits, Work, WorkerDied
from skewbench.tasks.workers.memory import SharedMemory

_THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA")
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in _THREAD_VARIABLES}
_ONE_THREAD |= {"VECLIB_MAXIMUM_THREADS": "1", "LOKY_MAX_CPU_COUNT": "1"}
_POLL_SECONDS = 0.1
_PREPARING_SECONDS = 900


class _Stopped(Exception):
    pass


class Worker:
    def __init__(self, preload: str, memory: SharedMemory) -> None:
        self._memory = memory
        self._preload, self._closed, self._busy = preload, False, threading.Lock()
        # A killed process cannot tidy up after itself.
        self._scratch = tempfile.TemporaryDirectory(prefix="skewbench-")
        self._start()

    def _start(self) -> None:
        self._child = SupervisedProcess(
            [sys.executable, "-P", "-m", "skewbench.tasks.workers.child", self._preload],
            env=os.environ | _ONE_THREAD | {"TMPDIR": self._scratch.name},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def run(self, work: Work, limits: Limits) -> Any:
        with self._busy:
            if self._closed:
                raise CancelledError
            if self._child.process.poll() is not None:  # it died between fits
                self._restart()
            try:
                return self._exchange(work, limits)
            except _Stopped as stopped:
                self._restart()
                return work.failed(str(stopped))
            except EOFError, OSError, pickle.UnpicklingError:
                cause = _death(self._child.process.wait())
                self._restart()
                raise WorkerDied(cause) from None
            finally:
                self._memory.release(self)

    def close(self) -> None:
        self._closed = True
        self._child.kill()
        with self._busy:
            self._child.stop()
            self._scratch.cleanup()

    def _restart(self) -> None:
        if self._closed:
            raise CancelledError from None
        self._child.stop()
        self._start()

    def _exchange(self, work: Work, limits: Limits) -> Any:
        requests, replies = self._child.process.stdin, self._child.process.stdout
        assert requests is not None and replies is not None
        pickle.dump(work, requests)
        requests.flush()
        self._wait(Limits(_PREPARING_SECONDS, None))
        while os.read(replies.fileno(), 1) == COMPILING:
            _announce_compiling()
            self._wait(Limits(_PREPARING_SECONDS, None))
        self._wait(limits)
        return pickle.load(replies)

    def _wait(self, limits: Limits) -> None:
        process, deadline = self._child.process, time.monotonic() + limits.seconds
        assert process.stdout is not None
        while not select.select([process.stdout], [], [], _POLL_SECONDS)[0]:
            if time.monotonic() > deadline:
                raise _Stopped(f"It ran past the time limit of {limits.seconds:g} s.")
            if complaint := self._memory.complaint(self, process.pid, limits.megabytes):
                raise _Stopped(complaint)


@cache
def _announce_compiling() -> None:
    sys.stderr.write("Compiling the solver for this machine, which takes a minute or two, once.\n")


def _death(status: int) -> str:
    if status >= 0:
        return f"Its worker process exited with status {status}."
    hint = " The machine may have run out of memory." * (status == -signal.SIGKILL)
    return f"Its worker process was ended by {signal.Signals(-status).name}.{hint}"
