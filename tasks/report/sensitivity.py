"""How scores depend on a swept parameter, on label noise and on imbalance; and what was tuned."""

from collections import defaultdict
from functools import partial

import pandas as pd

from skewbench.tasks.compare.kinship import counted_datasets
from skewbench.tasks.compare.results import ENOUGH_DATASETS, Comparison
from skewbench.tasks.compare.standings import compare_scores
from skewbench.tasks.errors import counted
from skewbench.tasks.folders import file_name
from skewbench.tasks.records.run import Run
from skewbench.tasks.records.training import Status
from skewbench.tasks.report import comparison_tables as tables
from skewbench.tasks.report import figures
from skewbench.tasks.report.page import Part, Section
from skewbench.tasks.report.samplers import grid_of
from skewbench.tasks.report.table import Cell, Table, number, words
from skewbench.tasks.score.evaluation import score_table
from skewbench.tasks.train.assignment import most_typical
from skewbench.tasks.variants import NO_SAMPLER, OF_SAMPLER, value_name, with_sampler, with_settings

_MOST_PANELS = 24


def sensitivity_sections(run: Run, main: Comparison) -> list[Section]:
    means = _means(run)
    return [
        Section("Sweeps", _sweeps(run, means, main.title)),
        Section("Label noise", _noise(run, main)),
        Section("Gain against imbalance", _imbalance(run, means, main)),
        Section("Chosen settings", _chosen(run)),
    ]


def _means(run: Run) -> pd.DataFrame:
    """The study's metric, by data set and method. A mean of only some splits is a gap."""
    whole = {key: e.mean(run.study.metric) for key, e in run.scored.items() if not e.is_partial}
    methods = [spec.title for spec in run.study.methods]
    datasets = [each.name for each in counted_datasets(run)]
    cells = [[whole.get((dataset, method)) for method in methods] for dataset in datasets]
    return pd.DataFrame(cells, datasets, methods, dtype=float)


def _sweeps(run: Run, means: pd.DataFrame, title: str) -> list[Part]:
    """A figure and a table for each parameter that comes first in a sweep."""
    points: dict[str, dict[tuple[str, str], str]] = defaultdict(dict)
    for spec in (spec for spec in run.study.methods if spec.sweep):
        (parameter, value), *rest = spec.swept.items()
        line = with_settings(with_sampler(spec.variant_of, spec.sampler), dict(rest))
        points[parameter][value_name(value), line] = spec.title
    parts: list[Part] = []
    for parameter, methods in points.items():
        complete = means[list(methods.values())].dropna(axis=1, how="all").dropna()
        if complete.empty:
            continue
        found = pd.Series(methods).map(complete.mean())
        lines = found.unstack().reindex(found.index.unique(0), columns=found.index.unique(1))
        shown, name = parameter.removeprefix(OF_SAMPLER), file_name(f"sweep-{parameter}")
        caption = f"Mean {title} against {shown}, over {counted(len(complete), 'data set')}."
        rows = [[words(line), *map(number, own)] for line, own in lines.items()]
        drawing = partial(figures.score_against_setting, lines, (shown, f"mean {title}"))
        parts += [figures.picture(drawing, name, caption)]
        parts += [Table(name, caption, ["Method", *lines.index], rows)]
    return parts


def _noise(run: Run, main: Comparison) -> list[Part]:
    levels = _by_level(run, main)
    if len(levels) < 2:
        return []
    means = pd.DataFrame({f"{level:g}": found.means for level, found in levels.items()}).T
    names = "share of training labels flipped", f"mean {main.title}"
    caption = f"Mean {main.title} against label noise. The test rows keep their true labels."
    table = tables.stacked_rankings(
        "label-noise",
        f"Each method against {main.control}, at each level of label noise.",
        "Level",
        {f"{level:g}": found for level, found in levels.items()},
    )
    picture = figures.picture(
        partial(figures.score_against_setting, means, names), table.name, caption
    )
    return [
        picture,
        table,
        [f"At a noise of {at:g}: {each.verdict}" for at, each in levels.items()],
    ]


def _by_level(run: Run, main: Comparison) -> dict[float, Comparison]:
    """On the data sets that every level has, so that the levels differ in nothing else."""
    levels = {
        level: counted_datasets(run, [each for each in run.datasets if each.label_noise == level])
        for level in sorted({each.label_noise for each in run.datasets})
    }
    if len(levels) < 2:
        return {}
    shared = set.intersection(*({each.rows_digest for each in own} for own in levels.values()))
    scores, found = score_table([e for e in run.evaluations if e.training.ranked]), {}
    for level, own in levels.items():
        names = [each.name for each in own if each.rows_digest in shared]
        at_level = scores[scores["dataset"].isin(names)]
        found[level] = compare_scores(run, at_level, list(main.ranks), main.control)
    return {level: each for level, each in found.items() if main.control in each.ranks}


def _imbalance(run: Run, means: pd.DataFrame, main: Comparison) -> list[Part]:
    grid = grid_of(run, main.ranks)
    bare = grid[grid["sampler"] == NO_SAMPLER].set_index("classifier")["method"]
    within = grid.set_index("method")["classifier"].map(bare).dropna()
    baselines = {method: within.get(method, main.control) for method in main.ranks}
    others = [method for method in main.ranks if baselines[method] != method]
    if len(main.datasets) < ENOUGH_DATASETS or not others:
        return []
    means, sign = means.loc[main.datasets], 1 if main.higher_is_better else -1
    gains = pd.DataFrame(
        {m: sign * (means[m] - means[baselines[m]]) for m in others[:_MOST_PANELS]}
    )
    over = ["the same classifier without a sampler"] * (not within.empty)
    over += [str(main.control)] * any(method not in within for method in others)
    sizes = {each.name: each.classes.values() for each in run.datasets}
    ratios = pd.Series({name: max(sizes[name]) / min(sizes[name]) for name in main.datasets})
    caption = (
        f"Each method's gain in {main.title} over {', or else over '.join(over)}, with a point "
        "for each data set. The imbalance ratio is the largest class's size over the smallest's."
    )
    caption += f" The first {_MOST_PANELS} methods are shown." * (len(others) > _MOST_PANELS)
    drawing = partial(figures.gain_against_imbalance, gains, ratios, main.title)
    return [figures.picture(drawing, "gain-against-imbalance", caption)]


def _chosen(run: Run) -> list[Part]:
    cells: dict[str, dict[str, Cell]] = defaultdict(dict)
    for (dataset, method), evaluation in run.scored.items():
        choices = [t.chosen for t in evaluation.training.trials if t.status is Status.COMPLETED]
        for name, value in most_typical(choices).items():
            times = sum(choice.get(name) == value for choice in choices)
            shown = f"{float(f'{value:.3g}'):g}" if isinstance(value, float) else value_name(value)
            column = f"{method}: {name.removeprefix(OF_SAMPLER)}"
            cells[dataset][column] = words(f"{shown} ({times}/{len(choices)})")
    if not cells:
        return []
    header = list(dict.fromkeys(column for own in cells.values() for column in own))
    caption = (
        "The most typical of the settings that each search chose on its training rows, and on how "
        "many of the splits it chose that value."
    )
    rows = [[words(d), *(own.get(c, words("")) for c in header)] for d, own in cells.items()]
    return [Table("chosen-settings", caption, ["Data set", *header], rows)]
