"""One run of a study."""

import time
from pathlib import Path

from skewbench.tasks.records.advice import Advice, Check
from skewbench.tasks.records.base import Record
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.scores import Changes, Evaluation
from skewbench.tasks.records.training import Splits, Status
from skewbench.tasks.study import Study


class Champion(Record):
    method: str
    model: str  # its key
    run: str  # the run that has the model
    reason: str


class RunHeading(Record):
    """Enough to find a run among years of them, without reading each one's trials."""

    id: str
    study: str
    started: float
    finished: float | None
    stopped: float | None = None
    tracker: str


class Run(Record):
    """One run of a study: all that its report and its MLflow view are made from."""

    id: str  # Prefect's flow run id
    name: str = ""  # Prefect's for it
    study: Study
    started: float
    updated: float | None = None
    finished: float | None = None
    stopped: float | None = None  # by an error or an interruption
    versions: dict[str, str]
    prefect_url: str | None = None
    mlflow_url: str | None = None
    tracker: str  # tells apart the MLflow stores that runs were meant for
    datasets: list[Dataset] = []
    splits: dict[str, Splits] = {}
    evaluations: list[Evaluation] = []
    changes: Changes | None = None
    champions: dict[str, Champion] = {}  # the study's, even of data sets that are not in this run
    models: dict[str, Champion] = {}  # those in its output folder
    advice: dict[str, Advice] = {}  # on those models
    champion_checks: dict[str, Check] = {}  # the last run's champions, on rows new since then

    @property
    def title(self) -> str:
        started = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(self.started))
        return self.name or f"{self.study.name} {started}"

    def dataset(self, name: str) -> Dataset:
        return next(each for each in self.datasets if each.name == name)

    @property
    def heading(self) -> RunHeading:
        shared = self.model_dump(include={"id", "started", "finished", "stopped", "tracker"})
        return RunHeading(study=self.study.name, **shared)

    @property
    def scored(self) -> dict[tuple[str, str], Evaluation]:
        """The evaluations that have scores, by data set and method."""
        return {(e.training.dataset, e.training.method): e for e in self.evaluations if e.scores}

    @property
    def trial_counts(self) -> dict[str, int]:
        counts = dict.fromkeys(["computed", "reused", "failed", "skipped"], 0)
        for evaluation in self.evaluations:
            for trial in evaluation.training.trials:
                completed = "reused" if trial.reused else "computed"
                counts[completed if trial.status is Status.COMPLETED else trial.status] += 1
        return counts


class Summary(Record):
    """What `benchmark` returns, and writes as summary.json."""

    study: str
    verdict: str
    metric: str
    trials: dict[str, int]
    failures: list[str]
    warnings: list[str]
    notes: list[str] = []
    changes: Changes | None
    models: dict[str, Champion] = {}
    advice: dict[str, Advice] = {}
    champion_checks: dict[str, Check] = {}
    report: Path
    prefect_flow_run_id: str
    mlflow_run_id: str | None
    versions: dict[str, str]
    seconds: dict[str, float]
