"""Commands that keep running, and what Prefect and MLflow have recorded."""

import re
import sqlite3
import subprocess
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import psutil

from helpers import SKEWBENCH, wait_for
from skewbench.tasks.study import Splitting, Study

# It sleeps for as long as the file `pause` says, and fails while there is a file `broken`.
OBEDIENT = """
import time
from pathlib import Path
from sklearn.naive_bayes import GaussianNB

class Model(GaussianNB):
    def fit(self, X, y):
        assert not Path("broken").exists()
        Path("fitting").touch()
        time.sleep(float(Path("pause").read_text()) if Path("pause").exists() else 0)
        return super().fit(X, y)
"""
started = []


class Command(psutil.Popen):
    def said(self):
        return self.log.read_text()

    def addresses(self):
        """Prefect's and MLflow's, once they are up."""
        wait_for(lambda: "MLflow: " in self.said() or self.poll() is not None)
        found = re.findall(r"^(?:Prefect|MLflow): (http://[\d.:]+)", self.said(), re.MULTILINE)
        assert len(found) == 2, self.said()
        return found

    def family(self):
        return [self, *self.children(recursive=True)]


def start(folder, *arguments, **options):
    with tempfile.NamedTemporaryFile(dir=folder, suffix=".log", delete=False) as log:
        command = [*SKEWBENCH, *map(str, arguments)]
        process = Command(command, cwd=folder, stdout=log, stderr=subprocess.STDOUT, **options)
    process.log = Path(log.name)
    started.append(process)
    return process


def assert_all_gone(processes, seconds):
    def is_running(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    wait_for(lambda: not any(map(is_running, processes)), seconds)


def query(database, text):
    with closing(sqlite3.connect(database)) as connection:
        return [value for (value,) in connection.execute(text)]


def states(folder):
    """Of Prefect's flow runs and task runs, and of MLflow's runs."""
    prefect, mlflow = folder / ".skewbench/prefect/prefect.db", folder / ".skewbench/mlflow.db"
    return (
        query(prefect, "select state_type from flow_run order by expected_start_time"),
        query(prefect, "select state_type from task_run"),
        query(mlflow, "select status from runs"),
    )


def study(*methods, datasets=("claims.csv",), repeats=3):
    return Study(datasets=datasets, methods=methods, splitting=Splitting(repeats=repeats))


def tracked(workspace=".skewbench"):
    from mlflow import MlflowClient

    uri = f"sqlite:///{Path(workspace).resolve() / 'mlflow.db'}"
    client = MlflowClient(uri, uri)
    return client, client.search_runs([client.get_experiment_by_name("study").experiment_id])


def task_runs_of(flow_run):
    from prefect import get_client
    from prefect.client.schemas.filters import FlowRunFilter

    with get_client(sync_client=True) as client:
        return client.read_task_runs(flow_run_filter=FlowRunFilter(id={"any_": [flow_run]}))


def serving(folder):
    """The processes of the servers of the workspace in `folder`."""
    everyone = psutil.process_iter(["cwd"])
    return [
        each for each in everyone if Path(each.info["cwd"] or "/").parent == folder / ".skewbench"
    ]
