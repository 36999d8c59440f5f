"""One method on one data set: reuse what the workspace has, and compute the rest."""

from collections.abc import Callable
from concurrent.futures import as_completed
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from skewbench.tasks.methods.costs import ONE_SVM_OF_A_SEARCH, Cost, Size
from skewbench.tasks.methods.resolve import Recipe
from skewbench.tasks.records import Dataset, Outcome, Splits, Status, Training, digest
from skewbench.tasks.train.job import Job
from skewbench.tasks.train.payload import unpack_search
from skewbench.tasks.train.search import Search
from skewbench.tasks.workers.executor import Executor
from skewbench.tasks.workspace import Workspace

_REFIT = -1


@dataclass(frozen=True)
class Assignment:
    dataset: Dataset
    splits: Splits
    recipe: Recipe
    seed: int

    @property
    def obstacle(self) -> str | None:
        if self.recipe.method.two_classes_only and len(self.dataset.classes) > 2:
            return "The method handles two classes only."
        return None

    @property
    def trial_cost(self) -> Cost:
        rows = round(self.dataset.rows / (1 + self.splits.overlap))
        cost = self.recipe.method.cost(Size(rows, self.dataset.width, len(self.dataset.classes)))
        candidates = int(np.prod([len(values) for values in self.recipe.search.values()]))
        fits = 1 + 4 * min(candidates, self.recipe.budget or candidates) * bool(self.recipe.search)
        fits += 4 * self.recipe.spec.tune_threshold
        is_fixed_svm = self.recipe.search and self.recipe.method.own_search
        seconds = cost.seconds * (ONE_SVM_OF_A_SEARCH if is_fixed_svm else 1)
        return cost._replace(seconds=seconds * fits)

    def split_digest(self, number: int) -> str:
        return self.splits.whole if number == _REFIT else self.splits.digests[number]

    def seed_of(self, number: int) -> int:
        return int(digest(self.seed, self.recipe.seed_name, number), 16) % 2**31

    def key(self, number: int, chosen: dict[str, Any] | None = None) -> str:
        data, recipe = self.dataset, self.recipe
        return digest(
            (data.digest, data.target, data.positive, [data.columns[n] for n in data.features]),
            (data.features, data.notation if number == _REFIT else None),
            (self.split_digest(number), self.seed_of(number), chosen or {}),
            (recipe.settings, recipe.code, recipe.libraries),
        )


@dataclass(frozen=True)
class Trainer:
    workspace: Workspace
    executor: Executor
    fresh: bool
    on_trial: Callable[[], None]

    def train(self, work: Assignment) -> Training:
        numbers, recipe, model = range(len(work.splits.digests)), work.recipe, None
        if work.obstacle:
            trials = [Outcome(key="", status=Status.SKIPPED, cause=work.obstacle) for _ in numbers]
        else:
            trials = self._outcomes(work, numbers, {}, self.on_trial)
        completed = [trial for trial in trials if trial.status is Status.COMPLETED]
        if completed and not recipe.method.sees_test_rows:
            chosen = most_typical([trial.chosen for trial in completed])
            (model,) = self._outcomes(work, [_REFIT], chosen, lambda: None)
        settings = recipe.settings
        params = settings.pop("params") | {name: each for name, each in settings.items() if each}
        return Training(
            dataset=work.dataset.name,
            method=recipe.spec.title,
            ranked=recipe.ranked and work.dataset.ranked,
            params={name: str(value) for name, value in params.items()},
            code=recipe.code,
            libraries=recipe.libraries,
            trials=trials,
            model=model,
        )

    def _outcomes(
        self, work: Assignment, numbers: Any, chosen: dict[str, Any], tick: Callable[[], None]
    ) -> list[Outcome]:
        outcomes, pending = {}, {}
        for number in numbers:
            key = work.key(number, chosen)
            if not self.fresh and (kept := self.workspace.reusable(key)):
                outcomes[number] = kept
                tick()
                continue
            split = self.workspace.split(work.split_digest(number)).read_bytes()
            table = self.workspace.table(work.dataset.digest)
            seed, search = work.seed_of(number), self._earlier_search(work, number)
            job = Job(key, work.dataset, table, split, work.recipe, seed, chosen, search)
            pending[self.executor.submit(job)] = number
        for future in as_completed(pending):
            outcome, payload = future.result()
            if outcome.status is Status.COMPLETED:
                self.workspace.save_checkpoint(outcome, payload)
            outcomes[pending.pop(future)] = outcome
            tick()
        return [outcomes[number] for number in numbers]

    def _earlier_search(self, work: Assignment, number: int) -> Search | None:
        for recipe in () if self.fresh or number == _REFIT else work.recipe.with_the_same_search():
            if self.workspace.reusable(key := replace(work, recipe=recipe).key(number)):
                return unpack_search(self.workspace.payload(key))
        return None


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
