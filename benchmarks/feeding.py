"""Run as a program: how busy one flow keeps a Dask cluster, with fits that only sleep.

python -m benchmarks.feeding [THREADS [SECONDS_FOR_A_FIT [TRIALS]]]
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from distributed import Client

from skewbench.deployments.session import prefect_session
from skewbench.flows import benchmark
from skewbench.tasks.processes import SupervisedProcess
from skewbench.tasks.study import Splitting, Study
from skewbench.tasks.track.addresses import HOST, free_port

_SLEEPER = """
import time
from sklearn.dummy import DummyClassifier

class Model(DummyClassifier):
    def fit(self, X, y):
        started = time.time()
        time.sleep({seconds})
        with open({log!r}, "a") as log:
            print(started, time.time(), file=log)
        return super().fit(X, y)
"""
_DATASETS, _METHODS = ["glass", "new-thyroid", "ecoli", "haberman", "pima"], 10


class Feeding(NamedTuple):
    trials: int
    busy: float  # the share of the threads' time spent asleep in fits, from first fit to last
    busy_throughout: float  # the same, over the whole flow
    milliseconds: float  # of processor time in the flow's process, for each trial


@contextmanager
def _cluster(folder: Path, threads: int) -> Iterator[str]:
    """A scheduler and two workers, each in a process of its own."""
    address, python = f"{HOST}:{free_port()}", [sys.executable, "-P", "-m"]
    scheduler = ["distributed.cli.dask_scheduler", "--host", address]
    worker = ["distributed.cli.dask_worker", address, "--host", HOST, "--no-nanny"]
    worker += ["--nthreads", str(threads // 2), "--local-directory", str(folder)]
    with ExitStack() as stack, (folder / "dask.log").open("w") as log:
        for command in (scheduler, worker, worker):
            command = [*python, *command, "--no-dashboard", "--dashboard-address", f"{HOST}:0"]
            stack.callback(SupervisedProcess(command, stderr=log).stop)
        with Client(address, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        yield address


def measure(folder: Path, threads: int = 32, seconds: float = 2, trials: int = 3000) -> Feeding:
    log, code = folder / "fits.txt", folder / "sleeper.py"
    code.write_text(_SLEEPER.format(seconds=seconds, log=str(log)))
    study = Study(
        datasets=_DATASETS,
        # They differ, or each would reuse the trials of the first.
        methods=[{"method": f"{code}:Model", "sweep": {"random_state": range(_METHODS)}}],
        splitting=Splitting(repeats=int(trials) // (_METHODS * len(_DATASETS))),
    )
    with _cluster(folder, int(threads)) as address, prefect_session(folder):
        started = time.process_time()
        summary = benchmark(study, folder, folder / "out", dask=address)
        processor = time.process_time() - started
    starts, ends = np.loadtxt(log).T
    asleep, done = seconds * len(starts) / threads, summary.trials["computed"]
    spans = float(ends.max() - starts.min()), summary.seconds["flow"]
    return Feeding(done, asleep / spans[0], asleep / spans[1], 1e3 * processor / done)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(measure(Path(scratch), *map(float, sys.argv[1:])))  # type: ignore[arg-type]
