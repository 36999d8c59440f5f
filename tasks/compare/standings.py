"""All that is concluded from a run: comparisons, each data set's winner, and its champion."""

from dataclasses import dataclass

import pandas as pd

from skewbench.algorithms.statistics.paired import winners_optimism
from skewbench.tasks.compare.comparison import ComparisonOptions, compare_metric
from skewbench.tasks.compare.gaps import complete_table
from skewbench.tasks.compare.kinship import counted_datasets, source_tables, twin_notes
from skewbench.tasks.compare.results import Comparison
from skewbench.tasks.kept import kept
from skewbench.tasks.methods.study_metrics import study_metrics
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
    winners = {each.name: winner for each in run.datasets if (winner := _winner(run, each.name))}
    return Standings(compare_run(run, list(study_metrics(run.study))), winners)


def compare_run(run: Run, metrics: list[str]) -> dict[str, Comparison]:
    ranked = [each for each in run.evaluations if each.training.ranked]
    methods, scores = list(dict.fromkeys(e.training.method for e in ranked)), score_table(ranked)
    counted = scores[scores["dataset"].isin([each.name for each in counted_datasets(run)])]
    notes = _unscored(run) + twin_notes(run)
    return {
        name: compare_scores(run, counted, methods, run.study.control, name).with_notes(notes)
        for name in metrics
    }


def compare_scores(
    run: Run, scores: pd.DataFrame, methods: list[str], control: str | None, metric: str = ""
) -> Comparison:
    """Of any scores that derive from the run's; by default, on the study's metric."""
    metric = metric or run.study.metric
    higher = run.study.prefers_higher(metric)
    return kept(compare_metric, scores, metric, methods, higher, _options(run, control))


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
        source_tables=source_tables(run),
    )


def _unscored(run: Run) -> list[str]:
    scored, notes = {dataset for dataset, _ in run.scored}, []
    for name in (each.name for each in run.datasets if each.name not in scored):
        why = run.splits[name].obstacle or "No method has a score on it."
        notes.append(f"{name!r} is skipped. {why}")
    return notes


def _winner(run: Run, dataset: str) -> Winner | None:
    """The best ranked method that has a model."""
    own = {m: e for (name, m), e in run.scored.items() if name == dataset and e.training.ranked}
    metric, scores = run.study.metric, score_table([*own.values()])
    comparison = compare_scores(run, scores, list(own), None)
    models = {method: own[method].training.model for method in comparison.ranks}
    best = next((m for m, fit in models.items() if fit and fit.status is Status.COMPLETED), None)
    if best is None:
        return None
    table = complete_table(scores[scores["metric"] == metric], list(own)).by_split.to_numpy()
    overlap, merits = run.splits[dataset].overlap, table if comparison.higher_is_better else -table
    optimism = winners_optimism(merits, overlap) if min(table.shape) > 1 else None
    return Winner(own[best], comparison, optimism)
