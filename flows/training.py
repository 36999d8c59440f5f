"""Running the training tasks side by side."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from prefect.futures import PrefectFuture, as_completed
from prefect.task_runners import ThreadPoolTaskRunner

from skewbench.flows.live_run import LiveRun
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.training import TrainingResult
from skewbench.tasks.train.assignment import Assignment
from skewbench.tasks.train.task import TrialsFailed, train, trained_by
from skewbench.tasks.train.trials import Trainer

Trained = Iterator[tuple[Dataset, list[TrainingResult]]]


@contextmanager
def training(work: list[Assignment], live: LiveRun, fresh: bool) -> Iterator[Trained]:
    """Start all the work, and yield each data set's trainings as soon as it has them all."""
    trainer = Trainer(live.workspace, live.executor, fresh, live.progress.advance)
    # A few more tasks than workers keeps the queue full, while Prefect shows what really runs.
    runner: Any = ThreadPoolTaskRunner(max_workers=live.executor.width + 2)
    # The executor closes first, or on an error the runner would wait for every fit.
    with trained_by(trainer), runner, closing(live.executor):
        futures = {runner.submit(train, {"work": each}): each.dataset for each in work}
        yield _by_dataset(futures, live)


def _by_dataset(futures: dict[PrefectFuture, Dataset], live: LiveRun) -> Trained:
    done: dict[str, list[TrainingResult]] = defaultdict(list)
    for future in as_completed(list(futures)):
        live.watch.check()
        dataset = futures[future]
        try:
            done[dataset.name].append(future.result())
        except TrialsFailed as failed:
            done[dataset.name].append(failed.training)
        if len(done[dataset.name]) == len(live.run.study.methods):
            yield dataset, done[dataset.name]
