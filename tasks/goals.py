"""A study's goal for the model's decisions, as it applies to one data set."""

from typing import Any

import numpy as np

from skewbench.algorithms.arrays import Floats
from skewbench.algorithms.operating_point import Goal
from skewbench.tasks.errors import InputError, listing, unknown
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.study import Study


def goal_of(study: Study, dataset: Dataset) -> Goal | None:
    if study.goal is None:
        return None
    costs = None if study.cost is None else _cost_matrix(study.cost, dataset)
    if costs is None:
        _need_two_classes(dataset, study.goal)
    return Goal(dataset.positive_number, costs, study.review, study.min_precision, study.min_recall)


def goal_in_words(goal: Goal) -> str:
    if goal.review is not None:
        return f"review {100 * goal.review:g}% of the rows"
    if goal.min_precision is not None:
        return f"catch the most while {100 * goal.min_precision:g}% of the alarms are right"
    if goal.min_recall is not None:
        return f"catch {100 * goal.min_recall:g}% with the fewest false alarms"
    if goal.positive is None or goal.costs is None:
        return "cost the least, by the study's cost matrix"
    miss, alarm = (goal.costs[at, 1 - at] for at in (goal.positive, 1 - goal.positive))
    return f"cost the least, when a miss costs {miss:g} and a false alarm {alarm:g}"


def _need_two_classes(dataset: Dataset, what: str) -> None:
    if dataset.positive is None:
        other = ", or give the study a cost matrix" * (what == "MISS:FALSE_ALARM")
        raise InputError(
            f"{dataset.name} has {len(dataset.classes)} classes, and {what} is for two. "
            f"Name the one of interest with --positive{other}."
        )


def _cost_matrix(given: Any, dataset: Dataset) -> Floats:
    """As [true class, predicted class]. An error that a table does not name costs 1."""
    labels = list(dataset.classes)
    costs = 1 - np.eye(len(labels))
    if isinstance(given, dict):
        for truth, row in given.items():
            for predicted, cost in row.items():
                if strays := [label for label in (truth, predicted) if label not in labels]:
                    raise unknown("label in the costs,", strays[0], labels)
                costs[labels.index(truth), labels.index(predicted)] = cost
    elif (numbers := _numbers(given)).shape == (2,):
        _need_two_classes(dataset, "MISS:FALSE_ALARM")
        positive = labels.index(str(dataset.positive))
        costs[positive, 1 - positive], costs[1 - positive, positive] = numbers
    elif numbers.shape == costs.shape:
        costs = numbers
    else:
        raise InputError(
            "A cost is MISS:FALSE_ALARM, such as 20:1, or a matrix with a row and a column for "
            f"each of {listing(labels)}; not {given!r}."
        )
    dearer = costs - np.diagonal(costs)[:, None]
    if not np.isfinite(costs).all() or (dearer < 0).any() or not dearer.any(axis=1).all():
        raise InputError("Costs must be finite, and a class's errors must cost more than its hits.")
    return costs


def _numbers(given: Any) -> Floats:
    try:
        return np.array(given.split(":") if isinstance(given, str) else given, dtype=float)
    except TypeError, ValueError:
        return np.empty(0)
