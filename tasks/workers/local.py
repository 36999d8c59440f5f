"""Fits on this machine's cores, one thread each."""

from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any

from skewbench.tasks.workers.executor import Limits, Work
from skewbench.tasks.workers.memory import SharedMemory, megabytes_for_fits
from skewbench.tasks.workers.worker import Worker


class LocalExecutor:
    def __init__(self, width: int, limits: Limits, preload: str) -> None:
        self.width, self._limits = width, limits
        memory = SharedMemory(megabytes_for_fits())
        self._workers = [Worker(preload, memory) for _ in range(width)]
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(width)

    def submit(self, work: Work) -> Future[Any]:
        try:
            return self._threads.submit(self._run, work)
        except RuntimeError:  # it is closed
            raise CancelledError from None

    def close(self) -> None:
        # Queued work is left to meet a closed worker: a cancelled future wakes no one waiting.
        self._threads.shutdown(wait=False)
        for worker in self._workers:
            worker.close()

    def _run(self, work: Work) -> Any:
        worker = self._idle.get()
        try:
            return worker.run(work, self._limits)
        finally:
            self._idle.put(worker)
