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
    comparison: Comparison  # on its data set alone
    optimism: float | None


@dataclass(frozen=True)
class Standings:
    comparisons: dict[str, Comparison]
    winners: dict[str, Winner]


def standings(run: Run) -> Standings:
    metrics = [run.study.metric, *(name for name in METRICS if name != run.study.metric)]
    winners = {each.name: winner for each in run.datasets if (winner := _winner(run, each.name))}
    return Standings(compare_run(run, metrics), winners)


def compare_run(run: Run, metrics: list[str]) -> dict[str, Comparison]:
    ranked = [each for each in run.evaluations if each.training.ranked]
    scores, twins = score_table(ranked), _twins(run)
    methods = list(dict.fromkeys(each.training.method for each in ranked))
    counted, settings = scores[~scores["dataset"].isin(twins)], _options(run, run.study.control)
    notes = _unscored(run) + [
        f"{twin!r} has the same rows as {first!r}, so they count once."
        for twin, first in twins.items()
    ]
    return {
        name: compare_metric(
            counted, name, methods, METRICS[name].higher_is_better, settings
        ).with_notes(notes)
        for name in metrics
    }


def is_binary(run: Run) -> bool:
    return all(len(each.classes) == 2 for each in run.datasets)


def _options(run: Run, control: str | None) -> ComparisonOptions:
    failed = {
        (each.training.dataset, each.training.method)
        for each in run.evaluations
        if any(trial.status is Status.FAILED for trial in each.training.trials)
    }
    are_holdouts = run.study.splitting is not None and run.study.splitting.kind == "holdout"
    return ComparisonOptions(
        control,
        run.study.rope,
        splits=run.splits,
        are_holdouts=are_holdouts,
        is_binary=is_binary(run),
        failed=failed,
    )


def _unscored(run: Run) -> list[str]:
    scored, notes = {dataset for dataset, _ in run.scored}, []
    for name in (each.name for each in run.datasets if each.name not in scored):
        why = run.splits[name].obstacle or "No method has a score on it."
        notes.append(f"{name!r} is skipped. {why}")
    return notes


def _twins(run: Run) -> dict[str, str]:
    """Each data set that repeats an earlier one's rows, and that one."""
    first: dict[str, str] = {}
    scored = {dataset for dataset, _ in run.scored}
    return {
        dataset.name: first[dataset.rows_digest]
        for dataset in run.datasets
        if dataset.ranked and dataset.name in scored
        if first.setdefault(dataset.rows_digest, dataset.name) != dataset.name
    }


def _winner(run: Run, dataset: str) -> Winner | None:
    """The best ranked method that has a model."""
    own = {m: e for (name, m), e in run.scored.items() if name == dataset and e.training.ranked}
    metric, scores, settings = run.study.metric, score_table([*own.values()]), _options(run, None)
    higher = METRICS[metric].higher_is_better
    comparison = compare_metric(scores, metric, list(own), higher, settings)
    models = {method: own[method].training.model for method in comparison.ranks}
    best = next((m for m, fit in models.items() if fit and fit.status is Status.COMPLETED), None)
    if best is None:
        return None
    table = complete_table(scores[scores["metric"] == metric], list(own)).by_split.to_numpy()
    overlap, merits = run.splits[dataset].overlap, table if higher else -table
    optimism = winners_optimism(merits, overlap) if min(table.shape) > 1 else None
    return Winner(own[best], comparison, optimism)
