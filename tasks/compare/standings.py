"""All that is concluded from a run: comparisons, each data set's winner, and its champion."""

from dataclasses import dataclass

from skewbench.algorithms.scoring import METRICS
from skewbench.algorithms.statistics.paired import winners_optimism
from skewbench.tasks.compare.comparison import ComparisonOptions, compare_metric
from skewbench.tasks.compare.gaps import complete_table
from skewbench.tasks.compare.results import Comparison
from skewbench.tasks.records.run import Run
from skewbench.tasks.records.scores import Evaluation
from skewbench.tasks.records.training import Status
from skewbench.tasks.score.evaluation import score_table


@dataclass(frozen=True)
class Winner:
    evaluation: Evaluation
    comparison: Comparison  # on its data set alone, with the winner as the control
    optimism: float | None


@dataclass(frozen=True)
class Standings:
    comparisons: dict[str, Comparison]
    winners: dict[str, Winner]


def standings(run: Run) -> Standings:
    ranked = [each for each in run.evaluations if each.training.ranked]
    scores, study = score_table(ranked), run.study
    methods = list(dict.fromkeys(each.training.method for each in ranked))
    twins = _twins(run)
    counted = scores[~scores["dataset"].isin(twins)]
    overlap = max((run.splits[name].overlap for name in counted["dataset"].unique()), default=0)
    notes = [
        f"{twin!r} has the same rows as {first!r}, so they count once."
        for twin, first in twins.items()
    ]
    comparisons = {}
    for name in [study.metric, *(name for name in METRICS if name != study.metric)]:
        settings = ComparisonOptions(study.control, study.rope, overlap)
        found = compare_metric(counted, name, methods, METRICS[name].higher_is_better, settings)
        comparisons[name] = found.model_copy(update={"left_out": notes + found.left_out})
    winners = {
        dataset.name: winner
        for dataset in run.datasets
        if (winner := _winner(run, [e for e in ranked if e.training.dataset == dataset.name]))
    }
    return Standings(comparisons, winners)


def _twins(run: Run) -> dict[str, str]:
    """Each data set that repeats an earlier one's rows, and that one."""
    first: dict[str, str] = {}
    return {
        dataset.name: first[dataset.rows_digest]
        for dataset in run.datasets
        if dataset.ranked and first.setdefault(dataset.rows_digest, dataset.name) != dataset.name
    }


def _winner(run: Run, evaluations: list[Evaluation]) -> Winner | None:
    with_model = {
        each.training.method: each
        for each in evaluations
        if each.training.model and each.training.model.status is Status.COMPLETED and each.scores
    }
    if not with_model:
        return None
    metric, methods = run.study.metric, list(with_model)
    scores = score_table(list(with_model.values())).query("metric == @metric")
    settings = ComparisonOptions(
        None, run.study.rope, run.splits[evaluations[0].training.dataset].overlap
    )
    higher = METRICS[metric].higher_is_better
    comparison = compare_metric(scores, metric, methods, higher, settings)
    if comparison.leader is None:
        return None
    table = complete_table(scores, methods).by_split.to_numpy() * (1 if higher else -1)
    optimism = winners_optimism(table, settings.overlap) if min(table.shape) > 1 else None
    return Winner(with_model[comparison.leader], comparison, optimism)
