from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar

from prefect import get_run_logger
from prefect.states import Cancelled, State

from skewbench.tasks.records.training import TrainingResult
from skewbench.tasks.stage import stage
from skewbench.tasks.train.assignment import Assignment
from skewbench.tasks.train.trials import Trainer

# The workers belong to the run, as Prefect's own task runner does, and not to a task's inputs.
_trainer: ContextVar[Trainer] = ContextVar("trainer")


class TrialsFailed(RuntimeError):
    """Marks the task as failed, and still carries what was learned."""

    def __init__(self, training: TrainingResult) -> None:
        super().__init__(
            f"{training.method} failed in {len(training.failures)} of {len(training.fits)} fits "
            f"on {training.dataset}: {training.failures[0].cause}"
        )
        self.training = training


@contextmanager
def trained_by(trainer: Trainer) -> Iterator[None]:
    token = _trainer.set(trainer)
    try:
        yield
    finally:
        _trainer.reset(token)


def current_trainer() -> Trainer:
    return _trainer.get()


@stage("train {work.title} on {work.dataset.name}")
def train(work: Assignment) -> TrainingResult | State:
    logger = get_run_logger()
    try:
        training = current_trainer().train(work, logger.warning)
    except CancelledError:
        return Cancelled(message="The run stopped.")
    if training.failures:
        raise TrialsFailed(training)
    reused = sum(trial.reused for trial in training.trials)
    logger.info(work.obstacle or f"{len(training.trials)} trials, {reused} reused.")
    return training
