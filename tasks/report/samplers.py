"""Do the samplers of a grid help? They are ranked within each classifier, and overall."""

from collections.abc import Collection

import pandas as pd

from skewbench.tasks.compare.kinship import counted_datasets
from skewbench.tasks.compare.standings import compare_scores
from skewbench.tasks.folders import file_name
from skewbench.tasks.records.run import Run
from skewbench.tasks.report import comparison_tables as tables
from skewbench.tasks.report.page import Section
from skewbench.tasks.score.evaluation import score_table
from skewbench.tasks.variants import NO_SAMPLER, OF_SAMPLER, short_name, with_settings


def samplers_section(run: Run) -> Section:
    ranked = {each.training.method for each in run.evaluations if each.training.ranked}
    section, grid = Section("Samplers"), grid_of(run, ranked)
    if grid.empty:
        return section
    counted = [each.name for each in counted_datasets(run)]
    scores = score_table([each for each in run.evaluations if each.training.dataset in counted])
    scores = scores.merge(grid, on="method").assign(method=lambda table: table["sampler"])
    control = NO_SAMPLER if NO_SAMPLER in set(grid["sampler"]) else None
    within = {
        str(classifier): compare_scores(run, own, list(own["sampler"].unique()), control)
        for classifier, own in scores.groupby("classifier", sort=False)
    }
    within = {classifier: found for classifier, found in within.items() if len(found.ranks) > 1}
    if not within:
        return section
    common = [s for s in grid["sampler"].unique() if all(s in c.ranks for c in within.values())]
    overall = next(iter(within.values())) if len(within) == 1 else None
    if len(within) > 1 and len(common) > 1:
        overall = compare_scores(run, _averaged(scores, list(within), common), common, control)
    if overall:
        table = tables.ranking_table(
            overall, "sampler", ", averaged over the classifiers" * (len(within) > 1)
        )
        table.name = file_name(f"samplers-{overall.metric}")
        section.parts += [f"Samplers overall: {overall.verdict}", table]
    if len(within) > 1:
        against = "no sampler" if control else "the best"
        caption = f"Each sampler against {against}, within each classifier."
        table = tables.stacked_rankings(
            "samplers-by-classifier", caption, "Classifier", within, "sampler"
        )
        section.parts.append(table)
        section.parts.append([f"With {name}: {found.verdict}" for name, found in within.items()])
    return section


def grid_of(run: Run, methods: Collection[str]) -> pd.DataFrame:
    """The classifier and the sampler of each of these methods that a list or a sweep made."""
    rows = []
    for spec in run.study.methods:
        if spec.variant_of and spec.sampler and spec.title in methods:
            own = {name: v for name, v in spec.swept.items() if not name.startswith(OF_SAMPLER)}
            rest = {name: value for name, value in spec.swept.items() if name not in own}
            sampler = with_settings(short_name(spec.sampler), rest)
            rows.append((spec.title, with_settings(spec.variant_of, own), sampler))
    grid = pd.DataFrame(rows, columns=["method", "classifier", "sampler"])
    return grid.drop_duplicates(["classifier", "sampler"])


def _averaged(scores: pd.DataFrame, classifiers: list[str], samplers: list[str]) -> pd.DataFrame:
    """So that a data set is one observation, however many classifiers there are."""
    own = scores[scores["classifier"].isin(classifiers) & scores["method"].isin(samplers)]
    grouped = own.groupby(["dataset", "method", "split", "metric"], sort=False)["score"]
    return grouped.mean()[grouped.count() == len(classifiers)].reset_index()
