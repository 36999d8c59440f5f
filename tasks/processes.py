"""Child processes that cannot outlive this one."""

import gc
import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any


def collect_garbage_rarely() -> None:
    """For processes of our own. At the default rate, collecting is a fifth of the imports' time."""
    gc.set_threshold(50_000)


@contextmanager
def importing() -> Iterator[None]:
    """For processes of our own. What imports make stays, so the collector need never see it."""
    gc.collect()  # or garbage would be frozen too
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


class SupervisedProcess:
    """A process in a group of its own, which is killed whole if this one dies, even by kill -9.

    The group's leader waits on a pipe that only this process holds. Being in another group also
    keeps Ctrl-C from reaching the child before this process has finished with it.
    """

    def __init__(self, command: list[str], **options: Any) -> None:
        self._leader = subprocess.Popen(
            ["/bin/sh", "-c", "read line; kill -s KILL 0"], stdin=subprocess.PIPE, process_group=0
        )
        options.setdefault("stdin", subprocess.DEVNULL)
        self.process = subprocess.Popen(command, process_group=self._leader.pid, **options)

    def kill(self) -> None:
        if self._leader.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._leader.pid, signal.SIGKILL)

    def stop(self, grace_seconds: float = 0) -> None:
        if grace_seconds:
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(grace_seconds)
        self.kill()
        self._leader.communicate()
        self.process.wait()
        for pipe in filter(None, (self.process.stdin, self.process.stdout)):
            with suppress(BrokenPipeError):
                pipe.close()
