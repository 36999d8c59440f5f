"""One method on one data set: its trials, their keys and their jobs."""

from dataclasses import astuple, dataclass, replace
from typing import Any, Self

import numpy as np

from skewbench.algorithms.operating_point import Goal
from skewbench.tasks.errors import InputError
from skewbench.tasks.goals import goal_of
from skewbench.tasks.methods.costs import Cost, Size
from skewbench.tasks.methods.method import Method, resolve
from skewbench.tasks.records.base import digest
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.training import Outcome, Splits, Status, TrainingResult
from skewbench.tasks.study import Study
from skewbench.tasks.train.final_model import Experience
from skewbench.tasks.train.job import Job
from skewbench.tasks.train.payload import unpack_search
from skewbench.tasks.train.search import OutOfFold
from skewbench.tasks.versions import code_digest
from skewbench.tasks.workspace import Workspace

REFIT = -1
_WEIGHED_SPLITS = 5
_FINISHING_CODE = (
    *("algorithms.alignment", "algorithms.calibration", "algorithms.operating_point"),
    *("tasks.train.final_model", "tasks.train.held_out"),
)


@dataclass(frozen=True)
class Assignment:
    dataset: Dataset
    splits: Splits
    method: Method
    seed: int
    goal: Goal | None
    is_a_check: bool = False

    @property
    def title(self) -> str:
        return self.method.spec.title

    @property
    def libraries(self) -> dict[str, str]:
        return self.method.libraries

    @property
    def obstacle(self) -> str | None:
        if self.method.two_classes_only and len(self.dataset.classes) > 2:
            return "The method handles two classes only."
        return self.splits.obstacle

    @property
    def trial_cost(self) -> Cost:
        rows = round(self.dataset.rows / (1 + self.splits.overlap))
        cost = self.method.definition.cost(
            Size(rows, self.dataset.width, len(self.dataset.classes))
        )
        candidates = int(np.prod([len(values) for values in self.method.spec.search.values()]))
        fits = 1 + 4 * min(candidates, self.method.budget or candidates) * bool(
            self.method.spec.search
        )
        fits += 4 * self.method.spec.tune_threshold
        return cost._replace(seconds=cost.seconds * self.method.cost_of_a_fit * fits)

    def split_digest(self, number: int) -> str:
        return self.splits.whole if number == REFIT else self.splits.digests[number]

    def seed_of(self, number: int) -> int:
        return int(digest(self.seed, self.method.seed_name, number), 16) % 2**31

    def key(self, number: int, chosen: dict[str, Any] | None = None) -> str:
        data, method = self.dataset, self.method
        return digest(
            (data.digest, data.target, data.positive, [data.columns[n] for n in data.features]),
            (
                data.features,
                self._of_the_model() if number == REFIT else self._of_the_trial(number),
            ),
            (self.split_digest(number), self.seed_of(number), chosen or {}),
            (method.settings, method.code, method.libraries),
        )

    def _of_the_model(self) -> tuple[Any, ...]:
        """What shapes a saved model, and no trial."""
        goal = self.goal and [np.asarray(each).tolist() for each in astuple(self.goal)]
        learning = code_digest(*_FINISHING_CODE), self._of_the_trial(0), self.splits.digests, goal
        return self.dataset.rules, self.dataset.identifiers, *learning

    def _of_the_trial(self, number: int) -> str:
        """What it measures beside its predictions."""
        modules = ["algorithms.alignment", *["tasks.train.importance"] * self._weighs(number)]
        return code_digest(*modules) if self.dataset.is_users_own else ""

    def _weighs(self, number: int) -> bool:
        """Whether the trial measures the columns' importance, which no benchmark table needs."""
        return self.dataset.is_users_own and 0 <= number < _WEIGHED_SPLITS and not self.is_a_check

    def on_one_split(self, split: str) -> Self:
        """For a check beside the study's own splits."""
        return replace(
            self, splits=self.splits.model_copy(update={"digests": [split]}), is_a_check=True
        )

    def job(self, number: int, chosen: dict[str, Any], workspace: Workspace, fresh: bool) -> Job:
        return Job(
            key=self.key(number, chosen),
            dataset=self.dataset,
            table_file=workspace.table(self.dataset.digest),
            split=workspace.split(self.split_digest(number)).read_bytes(),
            method=self.method,
            seed=self.seed_of(number),
            chosen=chosen,
            search=None if fresh or number == REFIT else self._earlier_search(number, workspace),
            weighs_columns=self._weighs(number),
            experience=self._experience(workspace) if number == REFIT else None,
        )

    def _experience(self, workspace: Workspace) -> Experience:
        kept = ((n, workspace.reusable(self.key(n))) for n in range(len(self.splits.digests)))
        trials = {number: trial for number, trial in kept if trial}
        return Experience.of(trials, self.dataset, self.splits, self.goal, workspace)

    def _earlier_search(self, number: int, workspace: Workspace) -> OutOfFold | None:
        for method in self.method.with_the_same_search():
            if workspace.reusable(key := replace(self, method=method).key(number)):
                return unpack_search(workspace.payload(key))
        return None

    def refit_settings(self, trials: list[Outcome]) -> dict[str, Any] | None:
        """The settings for the model on all rows; None if there is to be no such model."""
        chosen = [trial.chosen for trial in trials if trial.status is Status.COMPLETED]
        return (
            most_typical(chosen) if chosen and not self.method.definition.sees_test_rows else None
        )

    def result(self, trials: list[Outcome], model: Outcome | None) -> TrainingResult:
        method, settings = self.method, self.method.settings
        params = settings.pop("params") | {name: each for name, each in settings.items() if each}
        return TrainingResult(
            dataset=self.dataset.name,
            method=method.spec.title,
            ranked=method.ranked and self.dataset.ranked,
            params={name: str(value) for name, value in params.items()},
            code=method.code,
            libraries=method.libraries,
            trials=trials,
            model=model,
        )


def assignments(
    study: Study, datasets: list[Dataset], splits: dict[str, Splits], workspace: Workspace
) -> list[Assignment]:
    """Longest trials first, so that the short ones fill the gaps at the end."""
    if all(each.obstacle for each in splits.values()):
        raise InputError(" ".join(f"{name}: {each.obstacle}" for name, each in splits.items()))
    methods = [resolve(spec, study, datasets, workspace) for spec in study.methods]
    if any(each.spec.title == study.control and not each.ranked for each in methods):
        raise InputError(f"{study.control!r} is never ranked, so it cannot be the control.")
    work = [
        Assignment(d, splits[d.name], method, study.seed, goal_of(study, d))
        for method in methods
        for d in datasets
    ]
    longest = {d.name: max(w.trial_cost.seconds for w in work if w.dataset is d) for d in datasets}
    # A data set is scored and tracked once it is whole, so its work stays together.
    return sorted(
        work, key=lambda w: (-longest[w.dataset.name], w.dataset.name, -w.trial_cost.seconds)
    )


def most_typical(choices: list[dict[str, Any]]) -> dict[str, Any]:
    """The choice nearest to all the others. A mix of their medians may be one that none made."""
    choices = [choice for choice in choices if choice] or [{}]
    distances = np.zeros(len(choices))
    for name in choices[0]:
        values = [choice[name] for choice in choices]
        if all(isinstance(value, int | float) for value in values):
            ranks = np.searchsorted(np.sort(values), values) / len(values)
            distances += np.abs(ranks[:, None] - ranks).sum(axis=1)
        else:
            distances += [len(values) - values.count(value) for value in values]
    return choices[int(distances.argmin())]
