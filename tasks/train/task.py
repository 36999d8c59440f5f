from prefect import get_run_logger

from skewbench.tasks.records import Training
from skewbench.tasks.stage import stage
from skewbench.tasks.train.trials import Assignment, Trainer


class TrialsFailed(RuntimeError):
    """Marks the task as failed, and still carries what was learned."""

    def __init__(self, training: Training) -> None:
        super().__init__(f"{len(training.failures)} fits failed: {training.failures[0].cause}")
        self.training = training


@stage("train {work.recipe.spec.title} on {work.dataset.name}")
def train(work: Assignment, trainer: Trainer) -> Training:
    training = trainer.train(work)
    if training.failures:
        raise TrialsFailed(training)
    reused = sum(trial.reused for trial in training.trials)
    get_run_logger().info(work.obstacle or f"{len(training.trials)} trials, {reused} reused.")
    return training
