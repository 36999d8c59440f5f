"""All that a run advises on its users' own tables."""

from pathlib import Path

from skewbench.tasks.decide.advice import advise
from skewbench.tasks.decide.experience import experience_of
from skewbench.tasks.decide.latest import check_latest
from skewbench.tasks.decide.new_file import check_file
from skewbench.tasks.decide.watch import check_champion
from skewbench.tasks.errors import InputError
from skewbench.tasks.model.storage import read_own_model
from skewbench.tasks.records.advice import Advice, Check
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.run import Run
from skewbench.tasks.train.assignment import Assignment
from skewbench.tasks.train.trials import Trainer
from skewbench.tasks.workspace import Workspace


def decided(run: Run, previous: Run | None, work: list[Assignment], trainer: Trainer) -> Run:
    """The run, with advice on each model that it made, and a check on each earlier champion."""
    advice = {
        each.dataset.name: _advice(run, each, trainer)
        for each in work
        if (model := run.models.get(each.dataset.name)) and model.run == run.id
        if model.method == each.title and _wants_advice(run, each.dataset)
    }
    standing = previous.champions if previous else {}
    checks = {
        each.name: check
        for each in run.datasets
        if each.name in standing
        if (check := check_champion(standing[each.name], each, trainer.workspace))
    }
    return run.model_copy(update={"advice": advice, "champion_checks": checks})


def _wants_advice(run: Run, dataset: Dataset) -> bool:
    return (
        dataset.is_users_own
        or len(run.datasets) == 1
        or bool(run.study.goal or _test_file(run, dataset))
    )


def _advice(run: Run, work: Assignment, trainer: Trainer) -> Advice:
    dataset, workspace = work.dataset, trainer.workspace
    experience = experience_of(run, dataset, work.title, workspace)
    assert run.study.splitting is not None
    latest, key = check_latest(work, experience, run.study.splitting.inner_folds, trainer) or (
        None,
        None,
    )
    found = {
        "latest": latest,
        "latest_trial": key,
        "on_file": _on_file(run, dataset, workspace),
        "best_precision": _best_precision(run, dataset, workspace),
    }
    return advise(dataset, work.title, experience).model_copy(update=found)


def _test_file(run: Run, dataset: Dataset) -> Path | None:
    return next((each.score_on for each in run.study.datasets if each.title == dataset.name), None)


def _on_file(run: Run, dataset: Dataset, workspace: Workspace) -> Check | None:
    if (path := _test_file(run, dataset)) is None:
        return None
    try:
        return check_file(read_own_model(workspace.payload(run.models[dataset.name].model)), path)
    except InputError as error:  # the trials are done, and their report must not be lost to it
        return Check(rows=0, remarks=[str(error)])


def _best_precision(run: Run, dataset: Dataset, workspace: Workspace) -> float | None:
    """The highest that any method reaches, if none reaches the study's."""
    if run.study.min_precision is None:
        return None
    reached = []
    for method in (method for name, method in run.scored if name == dataset.name):
        experience = experience_of(run, dataset, method, workspace)
        _, point = experience.held_out.finishing(experience.goal)
        if point is None or point.best_precision is None:
            return None
        reached.append(point.best_precision)
    return max(reached)
