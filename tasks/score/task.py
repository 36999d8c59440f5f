from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.scores import Evaluation
from skewbench.tasks.records.training import Splits, TrainingResult
from skewbench.tasks.score.evaluation import evaluate
from skewbench.tasks.stage import stage
from skewbench.tasks.study import Study
from skewbench.tasks.workspace import Workspace


@stage("score {dataset.name}")
def score(
    dataset: Dataset,
    splits: Splits,
    trainings: list[TrainingResult],
    workspace: Workspace,
    study: Study,
) -> list[Evaluation]:
    return evaluate(dataset, splits, trainings, workspace, study)
