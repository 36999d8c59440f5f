from prefect import get_run_logger

from skewbench.tasks.records.training import TrainingResult
from skewbench.tasks.stage import stage
from skewbench.tasks.train.assignment import Assignment
from skewbench.tasks.train.trials import Trainer


class TrialsFailed(RuntimeError):
    """Marks the task as failed, and still carries what was learned."""

    def __init__(self, training: TrainingResult) -> None:
        super().__init__(f"{len(training.failures)} fits failed: {training.failures[0].cause}")
        self.training = training


@stage("train {work.title} on {work.dataset.name}")
def train(work: Assignment, trainer: Trainer) -> TrainingResult:
    training = trainer.train(work)
    if training.failures:
        raise TrialsFailed(training)
    reused = sum(trial.reused for trial in training.trials)
    get_run_logger().info(work.obstacle or f"{len(training.trials)} trials, {reused} reused.")
    return training
