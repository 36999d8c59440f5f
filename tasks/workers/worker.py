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
        self._child: SupervisedProcess | None = None

    def run(self, work: Work, limits: Limits) -> Any:
        with self._busy:
            process = self._live_process()
            try:
                return self._exchange(process, work, limits)
            except _Stopped as stopped:
                self._stop()
                return work.failed(str(stopped))
            except EOFError, OSError, pickle.UnpicklingError:
                cause = _death(process.wait())
                self._stop()
                self._check_open()
                raise WorkerDied(cause) from None
            finally:
                self._memory.release(self)

    def close(self) -> None:
        self._closed = True
        if child := self._child:
            child.kill()
        with self._busy:
            self._stop()
            self._scratch.cleanup()

    def _live_process(self) -> subprocess.Popen:
        """It starts with its first work, since a rerun may need none."""
        self._check_open()
        if self._child is None or self._child.process.poll() is not None:
            self._stop()
            self._child = SupervisedProcess(
                [sys.executable, "-P", "-m", "skewbench.tasks.workers.child", self._preload],
                env=os.environ | _ONE_THREAD | {"TMPDIR": self._scratch.name},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        return self._child.process

    def _stop(self) -> None:
        if self._child:
            self._child.stop()
        self._child = None

    def _check_open(self) -> None:
        if self._closed:
            raise CancelledError from None

    def _exchange(self, process: subprocess.Popen, work: Work, limits: Limits) -> Any:
        requests, replies = process.stdin, process.stdout
        assert requests is not None and replies is not None
        pickle.dump(work, requests)
        requests.flush()
        self._wait(process, Limits(_PREPARING_SECONDS, None))
        while os.read(replies.fileno(), 1) == COMPILING:
            _announce_compiling()
            self._wait(process, Limits(_PREPARING_SECONDS, None))
        self._wait(process, limits)
        return pickle.load(replies)

    def _wait(self, process: subprocess.Popen, limits: Limits) -> None:
        deadline = time.monotonic() + limits.seconds
        assert process.stdout is not None
        while not select.select([process.stdout], [], [], _POLL_SECONDS)[0]:
            self._check_open()
            if time.monotonic() > deadline:
                raise _Stopped(f"It ran past the time limit of {limits.seconds:g} s.")
            if complaint := self._memory.complaint(self, process.pid, limits.megabytes):
                raise _Stopped(complaint)


@cache
def _announce_compiling() -> None:
    from skewbench.algorithms.compile_notice import NOTICE  # which imports numba

    sys.stderr.write(f"{NOTICE}\n")


def _death(status: int) -> str:
    if status >= 0:
        return f"Its worker process exited with status {status}."
    hint = " The machine may have run out of memory." * (status == -signal.SIGKILL)
    return f"Its worker process was ended by {signal.Signals(-status).name}.{hint}"
