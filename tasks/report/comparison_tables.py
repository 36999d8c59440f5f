"""The tables that any set of scores gives."""

import math
from collections.abc import Mapping

import pandas as pd

from skewbench.tasks.compare.results import Comparison, Design
from skewbench.tasks.folders import file_name
from skewbench.tasks.report.escaping import markdown
from skewbench.tasks.report.table import Cell, Table, number, p_value, words


def ranking_table(result: Comparison, _: float = 0) -> Table:
    title, control = result.title, str(result.control)
    by_rank = result.design is not Design.SPLITS
    table = Table(
        file_name(f"ranking-{result.metric}"),
        f"Each method against {control}, on {title}. A positive gain is better than {control}. "
        f"Wins, ties and losses count {'data sets' if by_rank else 'splits'}. An interval is for "
        "that pair alone; the verdict also allows for how many pairs there are.",
        ["Method", "Mean rank" if by_rank else "Rank", f"Mean {title}", "Gain", "95% interval"],
    )
    table.header += ["W/T/L", "Verdict"]
    pairs = result.pairs_of(control)
    for method, rank in result.ranks.items():
        row = [words(method), number(rank, 2), number(result.means[method])]
        if pair := pairs.get(method):
            row += [
                number(pair.gap, sign="+"),
                words(f"({pair.gap - pair.margin:+.3f}, {pair.gap + pair.margin:+.3f})"),
                words(" / ".join(map(str, result.versus_control[method].wins_ties_losses or ()))),
            ]
        else:
            row += [words("")] * 3
        table.rows.append([*row, words(result.standing(method, control))])
    return table


def ranking_markdown(result: Comparison) -> str:
    table = ranking_table(result)
    rows = [table.header, ["---"] * len(table.header)]
    rows += [[cell.text for cell in row] for row in table.rows]
    grid = "\n".join(f"| {' | '.join(map(markdown, row))} |" for row in rows)
    parts = [*map(markdown, [result.verdict, *result.left_out])]
    return "\n\n".join([*parts, markdown(table.caption), grid] if table.rows else parts)


def paper_tests_table(result: Comparison, rope: float) -> Table:
    table = Table(
        file_name(f"paper-tests-{result.metric}"),
        f"Each method against {result.control}. These tests take the control as chosen beforehand "
        "and do not allow for few rare rows, and mean ranks shift with the other methods present, "
        "so they can disagree with the verdict. The last column weighs better, within "
        f"{rope:g} and worse, for that pair alone: it can reach 100% on too little data to "
        "support a claim.",
        ["Method", "t" if result.design is Design.SPLITS else "z", "Hochberg p", "Holm p"],
    )
    table.header.append("Bayesian better/same/worse")
    table.rows = [
        [
            *(words(method), number(min(max(versus.z or 0, -999), 999), 2)),
            *(p_value(versus.adjusted_p), p_value(versus.holm_p)),
            words("{:.0%} / {:.0%} / {:.0%}".format(*versus.odds)),
        ]
        for method, versus in result.versus_control.items()
        if versus.odds
    ]
    return table


def ranks_by_metric(comparisons: dict[str, Comparison], methods: list[str]) -> Table:
    header = ["Method", *(result.title for result in comparisons.values())]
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


def score_table(
    scores: pd.DataFrame, result: Comparison, methods: list[str], planned: Mapping[str, int]
) -> Table:
    """`planned` is each data set's number of splits, where that is known."""
    grouped = scores[scores["metric"] == result.metric].groupby(["dataset", "method"], sort=False)
    means, spreads, counts = (
        summary.unstack().reindex(index=scores["dataset"].unique(), columns=methods)
        for summary in (grouped["score"].mean(), grouped["score"].std(), grouped["score"].count())
    )
    wanted = pd.Series(planned, counts.index, float).fillna(0).clip(counts.max(axis=1))
    is_partial = counts.lt(wanted, axis=0) & (counts > 0)
    whole = means.mask(is_partial)
    best = whole.max(axis=1) if result.higher_is_better else whole.min(axis=1)

    def cell(dataset: str, method: str) -> Cell:
        mean, spread = means.loc[dataset, method], spreads.loc[dataset, method]
        shown = number(mean)._replace(spread=None if pd.isna(spread) else spread)
        if is_partial.loc[dataset, method]:
            return shown._replace(partial=f"{counts.loc[dataset, method]:g} of {wanted[dataset]:g}")
        return shown._replace(is_best=math.isclose(mean, best[dataset]))

    caption = f"Mean {result.title}"
    caption += ", with its standard deviation over splits" * bool(spreads.notna().any(axis=None))
    caption += ". The best is in bold."
    caption += " \u2020 marks a partial mean, of only some splits." * bool(
        is_partial.any(axis=None)
    )
    table = Table(file_name(f"scores-{result.metric}"), caption, [])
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
        f"Every pair on {result.title}. The p is for that pair alone, by the "
        f"{test}; the verdict also allows for how many pairs there are.",
        ["Method", "Against", "Gain", "p", "Verdict"],
        [
            [
                *(words(each.first), words(each.second)),
                *(number(each.gap, sign="+"), p_value(each.capped_p)),
                words(result.standing(each.first, each.second)),
            ]
            for each in result.pairs
        ],
    )
