"""A method's held-out predictions, from the record of a run."""

from skewbench.tasks.goals import goal_of
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.run import Run
from skewbench.tasks.train.final_model import Experience
from skewbench.tasks.workspace import Workspace


def experience_of(run: Run, dataset: Dataset, method: str, workspace: Workspace) -> Experience:
    trials, goal = run.scored[dataset.name, method].training.trials, goal_of(run.study, dataset)
    return Experience.of(
        dict(enumerate(trials)), dataset, run.splits[dataset.name], goal, workspace
    )
