"""What an estimator can do, as it declares it. A subclass inherits the declaration."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

Settings = dict[str, Any]


@dataclass(frozen=True)
class Capabilities:
    """What an estimator's `capabilities()` returns, for its present parameters.

    Parameters
    ----------
    tunes_itself : It holds rows out to choose its settings, so no sampler may come before it.
    takes_folds : Its `cv` can be given the study's inner folds.
    takes_reencoded_folds : It reads each fold's own matrix from a `ReencodedFolds`.
    needs_partition : Its folds must hold every row out exactly once.
    takes_metric : Its `metric` can be given the name of the study's metric.
    wants_categories : Its `categorical_features` can be told which columns encode a category.
    with_category_codes : It handles categories and gaps itself, so it gets codes from 0, and NaN.
        From a mask of the columns that hold codes, this gives the parameters that tell it so.
    calibrates_itself : It gives probabilities at a cost, which `probability=False` saves.
    with_settings : From settings such as its `best_params_`, the parameters that fix it at them.
    search_space : The settings to try when the study's search stands in for its own.
    """

    tunes_itself: bool = False
    takes_folds: bool = False
    takes_reencoded_folds: bool = False
    needs_partition: bool = False
    takes_metric: bool = False
    wants_categories: bool = False
    with_category_codes: Callable[[list[bool]], Settings] | None = None
    calibrates_itself: bool = False
    with_settings: Callable[[Settings], Settings] | None = None
    search_space: dict[str, list[Any]] = field(default_factory=dict)


def capabilities_of(estimator: Any) -> Capabilities:
    """What it declares; or else what its parameters mean by scikit-learn's conventions."""
    if hasattr(estimator, "capabilities"):
        return estimator.capabilities()
    if (last := last_step(estimator)) is not estimator:
        own = capabilities_of(last)
        # The earlier steps change the columns, and a sampler among them the rows too.
        keeps_rows = not any(hasattr(step, "fit_resample") for _, step in estimator.steps)
        return Capabilities(
            tunes_itself=own.tunes_itself,
            takes_folds=own.takes_folds and keeps_rows,
            needs_partition=own.needs_partition,
            takes_metric=own.takes_metric,
        )
    params = estimator.get_params(deep=False)
    holds_out = params.get("cv", "prefit") != "prefit"
    return Capabilities(
        tunes_itself=holds_out,
        takes_folds=holds_out,
        needs_partition="final_estimator" in params or params.get("ensemble") is False,
        wants_categories=params.get("categorical_features", ()) is None,
    )


def predicts_in_one_pass(estimator: Any) -> bool:
    """Whether it has `predict_with_proba`, and no subclass has since changed either answer."""
    for kind in type(estimator).__mro__:
        if "predict_with_proba" in vars(kind):
            return hasattr(estimator, "predict_with_proba")
        if {"predict", "predict_proba"} & vars(kind).keys():
            break
    return False


def last_step(estimator: Any) -> Any:
    """The classifier at the end of a pipeline, or else the estimator itself."""
    return last_step(estimator.steps[-1][1]) if hasattr(estimator, "steps") else estimator
