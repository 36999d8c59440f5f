"""One method on one data set: its trials, their keys and their jobs."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from skewbench.tasks.errors import InputError
from skewbench.tasks.methods.assemble import check
from skewbench.tasks.methods.costs import ONE_SVM_OF_A_SEARCH, Cost, Size
from skewbench.tasks.methods.resolve import Recipe, resolve
from skewbench.tasks.records.base import digest
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.training import Outcome, Splits, Status, TrainingResult
from skewbench.tasks.study import Study
from skewbench.tasks.train.job import Job
from skewbench.tasks.train.payload import unpack_search
from skewbench.tasks.train.search import Search
from skewbench.tasks.workspace import Workspace

REFIT = -1


@dataclass(frozen=True)
class Assignment:
    dataset: Dataset
    splits: Splits
    recipe: Recipe
    seed: int

    @property
    def title(self) -> str:
        return self.recipe.spec.title

    @property
    def libraries(self) -> dict[str, str]:
        return self.recipe.libraries

    @property
    def obstacle(self) -> str | None:
        if self.recipe.method.two_classes_only and len(self.dataset.classes) > 2:
            return "The method handles two classes only."
        return self.splits.obstacle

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
        return self.splits.whole if number == REFIT else self.splits.digests[number]

    def seed_of(self, number: int) -> int:
        return int(digest(self.seed, self.recipe.seed_name, number), 16) % 2**31

    def key(self, number: int, chosen: dict[str, Any] | None = None) -> str:
        data, recipe = self.dataset, self.recipe
        return digest(
            (data.digest, data.target, data.positive, [data.columns[n] for n in data.features]),
            (data.features, data.notation if number == REFIT else None),
            (self.split_digest(number), self.seed_of(number), chosen or {}),
            (recipe.settings, recipe.code, recipe.libraries),
        )

    def job(self, number: int, chosen: dict[str, Any], workspace: Workspace, fresh: bool) -> Job:
        return Job(
            key=self.key(number, chosen),
            dataset=self.dataset,
            table_file=workspace.table(self.dataset.digest),
            split=workspace.split(self.split_digest(number)).read_bytes(),
            recipe=self.recipe,
            seed=self.seed_of(number),
            chosen=chosen,
            search=None if fresh or number == REFIT else self._earlier_search(number, workspace),
        )

    def _earlier_search(self, number: int, workspace: Workspace) -> Search | None:
        for recipe in self.recipe.with_the_same_search():
            if workspace.reusable(key := replace(self, recipe=recipe).key(number)):
                return unpack_search(workspace.payload(key))
        return None

    def refit_settings(self, trials: list[Outcome]) -> dict[str, Any] | None:
        """The settings for the model on all rows; None if there is to be no such model."""
        chosen = [trial.chosen for trial in trials if trial.status is Status.COMPLETED]
        return most_typical(chosen) if chosen and not self.recipe.method.sees_test_rows else None

    def result(self, trials: list[Outcome], model: Outcome | None) -> TrainingResult:
        recipe, settings = self.recipe, self.recipe.settings
        params = settings.pop("params") | {name: each for name, each in settings.items() if each}
        return TrainingResult(
            dataset=self.dataset.name,
            method=recipe.spec.title,
            ranked=recipe.ranked and self.dataset.ranked,
            params={name: str(value) for name, value in params.items()},
            code=recipe.code,
            libraries=recipe.libraries,
            trials=trials,
            model=model,
        )


def assignments(
    study: Study, datasets: list[Dataset], splits: dict[str, Splits], workspace: Workspace
) -> list[Assignment]:
    """Longest trials first, so that the short ones fill the gaps at the end."""
    if all(each.obstacle for each in splits.values()):
        raise InputError(" ".join(f"{name}: {each.obstacle}" for name, each in splits.items()))
    recipes = [resolve(spec, study, workspace) for spec in study.methods]
    for recipe in recipes:
        check(recipe)
        if recipe.spec.title == study.control and not recipe.ranked:
            raise InputError(f"{study.control!r} is never ranked, so it cannot be the control.")
    work = [
        Assignment(d, splits[d.name], recipe, study.seed) for recipe in recipes for d in datasets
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
