from skewbench.tasks.records import Dataset, Evaluation, Splits, Training
from skewbench.tasks.score.evaluation import evaluate
from skewbench.tasks.stage import stage
from skewbench.tasks.workspace import Workspace


@stage("score {dataset.name}")
def score(
    dataset: Dataset, splits: Splits, trainings: list[Training], workspace: Workspace
) -> list[Evaluation]:
    return evaluate(dataset, splits, trainings, workspace)
