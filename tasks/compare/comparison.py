"""Ranking a table of scores, and deciding once what is claimed of it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pandas as pd

from skewbench.algorithms.statistics import ranks
from skewbench.algorithms.statistics.claims import (
    Claims,
    Yardstick,
    claims_over_datasets,
    claims_over_splits,
    pair_differences,
)
from skewbench.algorithms.statistics.noise import Noise
from skewbench.algorithms.statistics.paired import rank_sums, signed_rank_tests
from skewbench.tasks.compare.cuts import Cuts
from skewbench.tasks.compare.gaps import complete_table, split_table
from skewbench.tasks.compare.paper_tests import PaperTests
from skewbench.tasks.compare.results import ENOUGH_DATASETS, Chance, Comparison, Design, Pair
from skewbench.tasks.compare.verdict import verdict
from skewbench.tasks.records.training import Splits

# What guessing scores, whatever the classes. Other metrics are judged by the first that is there.
CHANCE_LEVELS = dict.fromkeys(["mauc", "odds_auc", "auc", "roc_auc"], 0.5)
CHANCE_LEVELS |= dict.fromkeys(["mcc", "mmcc", "kappa"], 0.0)


@dataclass(frozen=True)
class ComparisonOptions:
    control: str | None = None
    rope: float = 0.01
    overlap: float = 0.25  # test rows over training rows, for a data set that is not in `splits`
    splits: Mapping[str, Splits] = field(default_factory=dict)
    are_holdouts: bool = False  # known to be, as opposed to folds
    is_binary: bool = False
    failed: Collection[tuple[str, str]] = ()  # each data set and method with a failed trial
    source_tables: Mapping[str, str] = field(default_factory=dict)  # by data set, where known


def compare_metric(
    scores: pd.DataFrame,
    metric: str,
    methods: list[str],
    higher_is_better: bool,
    settings: ComparisonOptions,
) -> Comparison:
    own = scores[scores["metric"] == metric]
    by_split, left_out = complete_table(own, methods, settings.failed)
    result = Comparison(
        metric=metric,
        higher_is_better=higher_is_better,
        is_binary=settings.is_binary,
        left_out=left_out,
    )
    if by_split.empty:
        return result.model_copy(update={"verdict": "No scores are complete enough to compare."})
    sign = 1 if higher_is_better else -1
    means = by_split.groupby(level=0, sort=False).mean()
    rank_table = pd.DataFrame(ranks.midranks(sign * means.to_numpy()), columns=means.columns)
    standing = pd.DataFrame({"rank": rank_table.mean().round(12), "mean": -sign * means.mean()})
    order = list(standing.sort_values(["rank", "mean"], kind="stable").index)
    observed, mean_ranks = _observations(by_split[order]), rank_table.mean()[order]
    cuts = Cuts([settings.source_tables.get(dataset, dataset) for dataset in means.index])
    n_observations = cuts.n_tables if len(means) > 1 else len(observed)
    design = Design.DATASETS if len(means) > 1 else Design.SPLITS
    design = design if min(n_observations, len(order)) > 1 else Design.UNTESTED
    control = str(settings.control if settings.control in order else order[0])
    if settings.control not in (None, control):
        left_out.append(f"The control {settings.control!r} is not ranked; {control!r} stands in.")

    splits = settings.splits.get(means.index[0]) if len(means) == 1 else None
    overlap, units = (splits.overlap, splits.units) if splits else (settings.overlap, [])
    tests = PaperTests(sign * observed, mean_ranks, design, overlap, settings.rope)
    found: dict[str, object] = {
        "design": design,
        "datasets": list(means.index),
        "n_observations": n_observations,
        "control": control,
        "ranks": mean_ranks.to_dict(),
        "means": means.mean()[order].to_dict(),
        "versus_control": tests.versus(control),
        "left_out": left_out + cuts.notes,
    }
    if design is Design.DATASETS and len(order) > 2:
        found["friedman_p"], found["iman_davenport_p"] = ranks.friedman(rank_table.to_numpy())
    if n_observations > 1:
        yardstick = _yardstick(scores, metric, by_split[order])
        if len(means) > 1:
            found |= _over_datasets(sign * observed, cuts, yardstick)
        else:
            noise = Noise.over_splits(observed.to_numpy(), overlap, units, settings.are_holdouts)
            found |= _over_splits(observed, metric, sign, overlap, noise, yardstick)
    result = result.model_copy(update=found)
    words = verdict(result, control == settings.control, min(units, default=None))
    return result.model_copy(update={"verdict": words})


def _observations(by_split: pd.DataFrame) -> pd.DataFrame:
    """A row for each data set or, if there is only one, for each of its splits."""
    means = by_split.groupby(level=0, sort=False).mean()
    return means if len(means) > 1 else by_split


def _yardstick(scores: pd.DataFrame, metric: str, like: pd.DataFrame) -> dict[str, Yardstick]:
    """The metric by which to tell the methods from guessing, if there is one."""
    for name in [metric, *scores["metric"].unique()]:
        if name.lower() in CHANCE_LEVELS:
            table = split_table(scores[scores["metric"] == name], list(like)).reindex(like.index)
            if table.notna().all(axis=None):
                level = CHANCE_LEVELS[name.lower()]
                return {name: Yardstick(_observations(table).to_numpy(), level)}
    return {}


def _over_datasets(
    merits: pd.DataFrame, cuts: Cuts, yardstick: dict[str, Yardstick]
) -> dict[str, object]:
    """Claims are over the source tables. `p` and the rank sums are over data sets, as in papers."""
    by_table = (each._replace(table=cuts.pseudo_values(each.table)) for each in yardstick.values())
    claims = claims_over_datasets(cuts.means(merits.to_numpy()), *by_table)
    differences, noise = pair_differences(merits.to_numpy()), Noise.over_datasets(cuts.n_tables)
    p, sums = signed_rank_tests(differences)[0], rank_sums(differences)
    found = _published(claims, list(merits), cuts.pseudo_values(differences), noise, p, sums)
    chance = _chance(claims, yardstick)
    # So few data sets make any interval wide, however far above chance each of them is.
    if chance and cuts.n_tables < ENOUGH_DATASETS and chance.score > chance.level:
        chance = None
    return found | {"chance": chance}


def _over_splits(
    observed: pd.DataFrame,
    metric: str,
    sign: int,
    overlap: float,
    noise: Noise,
    yardstick: dict[str, Yardstick],
) -> dict[str, object]:
    table = observed.to_numpy()
    claims = claims_over_splits(sign * table, noise, *yardstick.values())
    differences = pair_differences(sign * table)
    uncapped = Noise(1 / len(table) + overlap, len(table) - 1).p(differences)
    least = -1 if CHANCE_LEVELS.get(metric.lower()) == 0 else 0
    ends = np.sort(sign * np.array(noise.intervals(sign * table, claims.peers)), axis=0).clip(
        least if table.min() >= least else None, 1 if sign > 0 and table.max() <= 1 else np.inf
    )
    return _published(claims, list(observed), differences, noise, uncapped) | {
        "intervals": dict(zip(observed, map(tuple, ends.T.tolist()), strict=True)),
        "chance": _chance(claims, yardstick),
    }


def _published(
    claims: Claims,
    methods: list[str],
    differences: np.ndarray,
    noise: Noise,
    p: np.ndarray,
    sums: list[tuple[float, float]] | None = None,
) -> dict[str, object]:
    figures = pd.DataFrame(combinations(methods, 2), columns=["first", "second"]).assign(
        p=p,
        adjusted_p=ranks.holm(p),
        capped_p=claims.p,
        gap=differences.mean(axis=0),
        margin=noise.margin(differences),
        rank_sums=sums,
    )
    runs = ranks.cliques(claims.beats | claims.beats.T)
    return {
        "beats": [(methods[better], methods[worse]) for better, worse in np.argwhere(claims.beats)],
        "lead_is_real": claims.lead_is_real,
        "pairs": [Pair(**row) for row in figures.to_dict("records")],
        "cliques": [(methods[first], methods[last]) for first, last in runs],
    }


def _chance(claims: Claims, yardstick: dict[str, Yardstick]) -> Chance | None:
    if claims.above_chance is None:
        return None
    ((metric, (table, level)),) = yardstick.items()
    score, is_beaten = table[:, 0].mean(), bool(claims.above_chance[0])
    return Chance(metric=metric, level=level, score=score, is_beaten=is_beaten)
