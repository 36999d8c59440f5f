from pathlib import Path

from prefect import get_run_logger
from prefect.states import State

from skewbench.tasks.errors import DownloadFailed
from skewbench.tasks.ingest import store
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.stage import stage
from skewbench.tasks.study import DatasetSpec
from skewbench.tasks.workspace import Workspace


def _may_pass(task: object, task_run: object, state: State) -> bool:
    return isinstance(state.data, DownloadFailed)


@stage(
    "ingest {spec.title}", retries=3, retry_delay_seconds=[1, 3, 9], retry_condition_fn=_may_pass
)
def ingest(spec: DatasetSpec, workspace: Workspace, suite: str, data_dir: Path | None) -> Dataset:
    dataset = store.ingest(spec, workspace, suite, data_dir)
    get_run_logger().info("%s rows from %s: %s", dataset.rows, dataset.origin, dataset.classes)
    return dataset
