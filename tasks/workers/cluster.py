"""Fits on a Dask cluster. Each Dask thread drives the same worker process as a local run does."""

import math
import pkgutil
import shutil
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import distributed

from skewbench.tasks.errors import InputError
from skewbench.tasks.workers.executor import Limits, Work, WorkerDied
from skewbench.tasks.workers.memory import SharedMemory, megabytes_for_fits
from skewbench.tasks.workers.worker import Worker

_LEAST_WIDTH = 16  # under a batch queue or an autoscaler, workers join after the run has begun


class _WorkerPool(distributed.WorkerPlugin):
    """A run's folder and worker processes on one Dask worker."""

    def __init__(self, name: str, preload: str) -> None:
        self.name, self._preload = name, preload

    def setup(self, worker: Any) -> None:
        self.folder = Path(worker.local_directory) / self.name
        self._workers: dict[int, Worker] = {}
        allowed = (worker.memory_manager.memory_limit or math.inf) / 1e6
        self._memory = SharedMemory(min(allowed, megabytes_for_fits()))

    def teardown(self, worker: Any) -> None:
        for each in list(self._workers.values()):
            each.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def run(self, work: Work, limits: Limits) -> Any:
        if (thread := threading.get_ident()) not in self._workers:
            self._workers[thread] = Worker(self._preload, self._memory)
        return self._workers[thread].run(work.moved_to(self.folder), limits)


class _Delivery(distributed.WorkerPlugin):
    """A file that every Dask worker gets once, those that join later included."""

    def __init__(self, run: str, path: Path) -> None:
        self.name, self._data = f"{run}/{path.name}", path.read_bytes()

    def setup(self, worker: Any) -> None:
        path = Path(worker.local_directory) / self.name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self._data)


def _run_in_pool(run: str, work: Work, limits: Limits) -> Any:
    pool: Any = distributed.get_worker().plugins[run]
    return pool.run(work, limits)


class DaskExecutor:
    def __init__(self, address: str, limits: Limits, preload: str) -> None:
        try:
            self._client = distributed.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
        self._check_installed(address)
        self.width = max(_LEAST_WIDTH, sum(self._client.nthreads().values()))
        self._run, self._limits = f"skewbench-{uuid.uuid4().hex}", limits
        self._delivered: dict[Path, str] = {}
        self._pending: dict[Future[Any], distributed.Future] = {}
        self._lock, self._closed = threading.Lock(), False
        self._client.register_plugin(_WorkerPool(self._run, preload))
        self._lost = ConnectionError(f"The Dask scheduler at {address} was lost")
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        """Without its scheduler, the client may leave a future waiting for ever."""
        while not self._closed:
            time.sleep(1)
            if self._client.status == "closed" and not self._closed:
                self._abandon(self._lost)

    def _abandon(self, error: Exception) -> None:
        for result in list(self._pending):
            if (remote := self._pending.pop(result, None)) is not None:
                result.set_exception(error)
                remote.release()

    def _check_installed(self, address: str) -> None:
        """The scheduler too unpacks what it passes on."""
        places = {"scheduler": self._client.run_on_scheduler, "workers": self._client.run}
        for place, run in places.items():
            try:
                run(pkgutil.resolve_name, f"{__name__}:DaskExecutor")
            except (ImportError, AttributeError) as error:
                self._client.close()
                raise InputError(
                    f"Install this version of skewbench on the Dask {place} at {address}: {error}."
                ) from None

    def submit(self, work: Work) -> Future[Any]:
        result: Future[Any] = Future()

        def settle(remote: distributed.Future) -> None:
            settled: Callable[[], None]
            try:
                settled = partial(result.set_result, remote.result())
            except WorkerDied as died:
                settled = partial(result.set_exception, died)
            except CancelledError:  # by the client, which has no scheduler or is closing
                settled = partial(result.set_exception, self._lost)
            except Exception as error:
                failure = work.failed(f"The cluster could not run it: {error!r}")
                settled = partial(result.set_result, failure)
            if self._pending.pop(result, None) is not None:
                settled()

        with self._lock:
            if self._closed:
                raise CancelledError
            if self._client.status != "running":
                raise self._lost
            for path in set(work.files) - set(self._delivered):
                delivery = _Delivery(self._run, path)
                try:
                    self._client.register_plugin(delivery)
                except OSError as error:
                    raise self._lost from error
                self._delivered[path] = delivery.name
            remote = self._client.submit(_run_in_pool, self._run, work, self._limits, pure=False)
            self._pending[result] = remote
        remote.add_done_callback(settle)
        return result

    def close(self) -> None:
        with self._lock:
            if self._closed:
                return
            self._closed = True
        self._abandon(CancelledError())
        with suppress(Exception):  # the scheduler may be gone
            for name in (*self._delivered.values(), self._run):
                self._client.unregister_worker_plugin(name)
        self._client.close()
