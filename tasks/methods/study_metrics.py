"""The metrics that a study reports, a user's own among them."""

from dataclasses import replace

from skewbench.algorithms.own_metric import metric_from
from skewbench.algorithms.scoring import METRICS, LabelledPredictions, Metric
from skewbench.tasks.errors import InputError
from skewbench.tasks.methods.own_code import load_from_source
from skewbench.tasks.study import Study


def study_metrics(study: Study) -> dict[str, Metric]:
    """By name, with the one that picks the winner first."""
    metrics = {
        name: metric
        for name, metric in METRICS.items()
        if name != "cost" or study.cost or study.metric == name
    }
    if study.own_metric:
        metrics[study.own_metric_name] = _own(study.own_metric, study.own_metric_name)
    return {study.metric: metrics[study.metric]} | metrics


def _own(reference: str, name: str) -> Metric:
    try:
        metric = metric_from(load_from_source(reference), name)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"The metric {name} must be a function of y_true and y_pred, y_score or y_proba: "
            f"{error!r}"
        ) from error

    def score(labelled: LabelledPredictions) -> float:
        try:
            return metric.score(labelled)
        except Exception as error:
            raise InputError(
                f"The metric {name} failed: {error!r}. Finished trials are kept."
            ) from error

    return replace(metric, score=score)
