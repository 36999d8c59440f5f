"""The tables that any set of scores gives."""

import math

import pandas as pd

from skewbench.tasks.compare.results import Comparison, Design
from skewbench.tasks.compare.verdict import metric_title
from skewbench.tasks.folders import file_name
from skewbench.tasks.report.table import Cell, Table, number, p_value, words


def ranking_table(result: Comparison, rope: float) -> Table:
    title, by_rank = metric_title(result.metric), result.design is not Design.SPLITS
    unit = "data sets" if by_rank else "splits"
    table = Table(
        file_name(f"ranking-{result.metric}"),
        f"Each method against the control, {result.control}, on {title}. A positive gain is "
        f"better than the control. Wins, ties and losses count {unit}. The last column gives the "
        f"Bayesian chances of being better, within {rope:g}, or worse.",
        ["Method", "Mean rank" if by_rank else "Rank", f"Mean {title}", "Gain", "95% interval"],
    )
    table.header += ["W/T/L", "z" if by_rank else "t", "Hochberg p", "Holm p", "Better/same/worse"]
    for method, rank in result.ranks.items():
        row = [words(method), number(rank, 2), number(result.means[method])]
        versus = result.versus_control.get(method)
        if versus and versus.effect and versus.odds and versus.wins_ties_losses:
            row += [
                number(versus.effect.mean, sign="+"),
                words(f"({versus.effect.low:+.3f}, {versus.effect.high:+.3f})"),
                words("{} / {} / {}".format(*versus.wins_ties_losses)),
                number(min(max(versus.z or 0, -999), 999), 2),
                p_value(versus.adjusted_p),
                p_value(versus.holm_p),
                words("{:.0%} / {:.0%} / {:.0%}".format(*versus.odds)),
            ]
        else:
            row += [words("" if versus else "control"), *[words("")] * 6]
        table.rows.append(row)
    return table


def ranks_by_metric(comparisons: dict[str, Comparison], methods: list[str]) -> Table:
    header = ["Method", *map(metric_title, comparisons)]
    by_rank = any(len(result.datasets) > 1 for result in comparisons.values())
    caption = "Mean rank on every metric; 1 is best." if by_rank else "The mean of every metric."
    table = Table("all-metrics", caption, header)
    for method in methods:
        row = [words(method)]
        for result in comparisons.values():
            rank = result.ranks.get(method)
            is_best = rank is not None and math.isclose(rank, min(result.ranks.values()))
            cell = number(rank, 2) if by_rank else number(result.means.get(method))
            row.append(cell._replace(is_best=is_best))
        table.rows.append(row)
    return table


def score_table(scores: pd.DataFrame, result: Comparison, methods: list[str]) -> Table:
    grouped = scores[scores["metric"] == result.metric].groupby(["dataset", "method"], sort=False)
    means, spreads = (
        summary.unstack().reindex(index=scores["dataset"].unique(), columns=methods)
        for summary in (grouped["score"].mean(), grouped["score"].std())
    )
    best = means.max(axis=1) if result.higher_is_better else means.min(axis=1)

    def cell(dataset: str, method: str) -> Cell:
        mean, spread = means.loc[dataset, method], spreads.loc[dataset, method]
        is_best = math.isclose(mean, best[dataset])
        return number(mean)._replace(spread=None if pd.isna(spread) else spread, is_best=is_best)

    caption = f"Mean {metric_title(result.metric)}"
    caption += ", with its standard deviation over splits" * bool(spreads.notna().any(axis=None))
    table = Table(file_name(f"scores-{result.metric}"), f"{caption}. The best is in bold.", [])
    if len(methods) > max(8, len(means)):  # the longer side runs down the page
        table.header = ["Method", *means.index]
        table.rows = [[words(m), *(cell(d, m) for d in means.index)] for m in methods]
    else:
        table.header = ["Data set", *methods]
        table.rows = [[words(d), *(cell(d, m) for m in methods)] for d in means.index]
    return table


def pairs_table(result: Comparison) -> Table:
    test = "corrected t-test" if result.design is Design.SPLITS else "Wilcoxon signed-rank test"
    return Table(
        file_name(f"pairs-{result.metric}"),
        f"Every pair on {metric_title(result.metric)}, by the {test}.",
        ["Better ranked", "Worse ranked", "p", "Holm p"],
        [
            [
                words(each.first),
                words(each.second),
                p_value(each.p)._replace(is_best=False),
                p_value(each.adjusted_p),
            ]
            for each in result.pairs
        ],
    )
