"""Run as a program: how busy one flow keeps a Dask cluster, with fits that only sleep.

python -m benchmarks.feeding [THREADS [SECONDS_FOR_A_FIT [TRIALS]]]
"""

import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from distributed import LocalCluster

from skewbench.deployments.session import prefect_session
from skewbench.flows import benchmark
from skewbench.tasks.study import Splitting, Study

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


def measure(folder: Path, threads: int = 32, seconds: float = 2, trials: int = 3000) -> Feeding:
    log, code = folder / "fits.txt", folder / "sleeper.py"
    code.write_text(_SLEEPER.format(seconds=seconds, log=str(log)))
    study = Study(
        datasets=_DATASETS,
        methods=[{"method": f"{code}:Model", "name": f"m{n}"} for n in range(_METHODS)],
        splitting=Splitting(repeats=int(trials) // (_METHODS * len(_DATASETS))),
    )
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=int(threads) // 2,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            local_directory=folder,
        ) as cluster,
        prefect_session(folder),
    ):
        started = time.process_time()
        summary = benchmark(study, folder, folder / "out", dask=cluster.scheduler_address)
        processor = time.process_time() - started
    starts, ends = np.loadtxt(log).T
    asleep, done = seconds * len(starts) / threads, summary.trials["computed"]
    spans = float(ends.max() - starts.min()), summary.seconds["flow"]
    return Feeding(done, asleep / spans[0], asleep / spans[1], 1e3 * processor / done)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(measure(Path(scratch), *map(float, sys.argv[1:])))  # type: ignore[arg-type]
