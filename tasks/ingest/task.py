from pathlib import Path

from prefect import get_run_logger

from skewbench.tasks.ingest import store
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.stage import stage
from skewbench.tasks.study import DatasetSpec
from skewbench.tasks.workspace import Workspace


@stage("ingest {spec.title}")
def ingest(spec: DatasetSpec, workspace: Workspace, suite: str, data_dir: Path | None) -> Dataset:
    dataset = store.ingest(spec, workspace, suite, data_dir)
    get_run_logger().info("%s rows from %s: %s", dataset.rows, dataset.origin, dataset.classes)
    return dataset
