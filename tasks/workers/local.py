"""Fits on this machine's cores, one thread each."""

from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any

from skewbench.tasks.workers.executor import Limits, NoWork, Work, WorkerDied
from skewbench.tasks.workers.memory import SharedMemory, megabytes_for_fits
from skewbench.tasks.workers.worker import Worker


class LocalExecutor:
    def __init__(self, width: int, limits: Limits, preload: str) -> None:
        self.width, self._limits = width, limits
        memory = SharedMemory(megabytes_for_fits())
        self._workers = [Worker(preload, memory) for _ in range(width)]
        self._unstarted = iter(self._workers)
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        self._threads = ThreadPoolExecutor(width)

    def submit(self, work: Work) -> Future[Any]:
        """It starts one more worker, but the work goes to whichever is ready first."""
        if worker := next(self._unstarted, None):
            Thread(target=self._start, args=[worker], daemon=True).start()
        try:
            return self._threads.submit(self._run, work)
        except RuntimeError:  # it is closed
            raise CancelledError from None

    def close(self) -> None:
        # Queued work is left to meet a closed worker: a cancelled future wakes no one waiting.
        self._threads.shutdown(wait=False)
        for worker in self._workers:
            worker.close()

    def _start(self, worker: Worker) -> None:
        with suppress(CancelledError, WorkerDied, OSError):  # its first fit meets the same fault
            self._run_on(worker, NoWork())

    def _run(self, work: Work) -> Any:
        return self._run_on(self._idle.get(), work)

    def _run_on(self, worker: Worker, work: Work) -> Any:
        try:
            return worker.run(work, self._limits)
        finally:
            self._idle.put(worker)
