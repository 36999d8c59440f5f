from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.training import Splits
from skewbench.tasks.split.splits import draw_splits
from skewbench.tasks.stage import stage
from skewbench.tasks.study import Splitting
from skewbench.tasks.workspace import Workspace


@stage("split {dataset.name}")
def split(dataset: Dataset, plan: Splitting, seed: int, workspace: Workspace) -> Splits:
    return draw_splits(dataset, plan, seed, workspace)
