"""The tables that any set of scores gives."""

import math
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from skewbench.tasks.compare.results import Comparison, Design, Pair
from skewbench.tasks.folders import file_name
from skewbench.tasks.report.escaping import markdown
from skewbench.tasks.report.table import Cell, Table, number, p_value, words

_MARKS = {"better": "\u2022", "worse": "\u2218"}
_RANK_SUMS = ["R+", "R-"]
_MOST_PRINTED_SPREADS = 6  # columns; with more, a page holds only the means


def _mark(result: Comparison, method: str, control: str | None) -> str | None:
    return _MARKS.get(result.standing(method, str(control)), "") if result.pairs else None


def _summary(result: Comparison, method: str) -> tuple[Cell, Cell]:
    """Its mean, marked if it differs from the control's, and its mean rank."""
    if method not in result.ranks:
        return number(None), number(None)
    mean, rank = number(result.means[method]), result.ranks[method]
    is_best = math.isclose(rank, min(result.ranks.values()))
    marked = mean._replace(mark=_mark(result, method, result.control))
    return marked, number(rank, 2)._replace(is_best=is_best)


def _rank_sums(pair: Pair) -> list[Cell]:
    return [number(each, int(not each.is_integer())) for each in pair.rank_sums or ()]


def _allowance(result: Comparison) -> str:
    cuts = ", and counts the cuts of one table once" * result.has_cuts
    return f"the verdict also allows for how many pairs there are{cuts}"


def ranking_table(result: Comparison, subject: str = "method", basis: str = "") -> Table:
    title, control = result.title, str(result.control)
    by_rank, is_wilcoxon = result.design is not Design.SPLITS, result.design is Design.DATASETS
    caption = (
        f"Each {subject} against {control}, on {title}{basis}. A positive gain is better than "
        f"{control}. Wins, ties and losses count {'data sets' if by_rank else 'splits'}. "
    )
    caption += "R+ and R- are Wilcoxon's rank sums of the wins and the losses. " * is_wilcoxon
    caption += (
        f"{'A p' if is_wilcoxon else 'An interval'} is for that pair alone; {_allowance(result)}."
    )
    against = ["Gain", "95% interval", "W/T/L", *[*_RANK_SUMS, "p"] * is_wilcoxon]
    header = [
        subject.capitalize(),
        "Mean rank" if by_rank else "Rank",
        f"Mean {title}",
        *against,
        "Verdict",
    ]
    table = Table(file_name(f"ranking-{result.metric}"), caption, header)
    pairs = result.pairs_of(control)
    for method, rank in result.ranks.items():
        row = [words(method), number(rank, 2), number(result.means[method])]
        if pair := pairs.get(method):
            row += [
                number(pair.gap, sign="+"),
                words(f"({pair.gap - pair.margin:+.3f}, {pair.gap + pair.margin:+.3f})"),
                words("/".join(map(str, result.versus_control[method].wins_ties_losses or ()))),
                *[*_rank_sums(pair), p_value(pair.shown_p)] * is_wilcoxon,
            ]
        else:
            row += [number(None)] * len(against)
        table.rows.append([*row, words(result.standing(method, control))])
    table.in_print = table.without("95% interval") if is_wilcoxon else None
    return table


def stacked_rankings(
    name: str, caption: str, key: str, results: Mapping[str, Comparison], subject: str = "method"
) -> Table:
    """One ranking below another, each marked in a first column called `key`."""
    rankings = {label: ranking_table(each, subject) for label, each in results.items()}
    header = max((each.header for each in rankings.values()), key=len)
    caption += (
        f" The metric is {next(iter(results.values())).title}. Each {key.lower()} is tested by "
        "itself, and its verdicts allow for how many pairs it has."
    )
    table = Table(name, caption, [key, *header])
    for label, ranking in rankings.items():
        for row in (dict(zip(ranking.header, row, strict=True)) for row in ranking.rows):
            table.rows.append([words(label), *(row.get(title, number(None)) for title in header)])
    table.n_key_columns = 2
    table.in_print = table.without("95% interval", "W/T/L")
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
        f"The post-hoc tests of each method against {result.control}, on {result.title}. "
        "They take the control as chosen beforehand "
        "and do not allow for few rare rows, and mean ranks shift with the other methods present, "
        "so they can disagree with the verdict. The last column weighs better, within "
        f"{rope:g} and worse, for that pair alone: it can reach 100% on too little data to "
        "support a claim.",
        ["Method", "t" if result.design is Design.SPLITS else "z", "Hochberg p", "Holm p"],
    )
    table.header.append("Bayesian better/same/worse")
    if result.friedman_p is not None:
        table.caption += (
            f" Do the methods differ at all? Friedman p = {result.friedman_p:.2g}; "
            f"Iman-Davenport p = {result.iman_davenport_p:.2g}."
        )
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
    shown = "mean rank over the data sets" if by_rank else "mean"
    caption = f"Each method's {shown}, on every metric. The best is in bold."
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
    scores: pd.DataFrame,
    result: Comparison,
    methods: list[str],
    planned: Mapping[str, int],
    alone: Mapping[str, Comparison] | None = None,
) -> Table:
    """Where they are known: each data set's number of splits, and its comparison by itself."""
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
        mark = _mark(alone[dataset], method, result.control) if alone and dataset in alone else None
        return shown._replace(is_best=math.isclose(mean, best[dataset]), mark=mark)

    key = "The best is in bold."
    key += " \u2020 marks a partial mean, of only some splits." * bool(is_partial.any(axis=None))
    rows = [[words(d), *(cell(d, m) for m in methods)] for d in means.index]
    summary = []
    if len(result.datasets) > 1:
        columns = [(words("Mean"), words("Mean rank")), *(_summary(result, m) for m in methods)]
        summary = [list(row) for row in zip(*columns, strict=True)]
        over = f" The means are over the {len(result.datasets)} data sets that are ranked."
        key += over * (len(result.datasets) < len(means))
    if any(each.mark for row in rows + summary for each in row):
        key += " {better} is significantly better than {}, and {worse} worse.".format(
            result.control, **_MARKS
        )
    table = Table(file_name(f"scores-{result.metric}"), "", ["Data set", *methods], rows + summary)
    table.n_summary_rows = len(summary)
    if len(methods) > max(8, len(means)):  # the longer side runs down the page
        titles, *by_method = zip(*table.rows, strict=True)
        table.rows = [[words(m), *own] for m, own in zip(methods, by_method, strict=True)]
        table.header, table.n_summary_rows = ["Method", *(each.text for each in titles)], 0
    subject = f"Mean {result.title} of each method on each data set"
    spread = ", with its standard deviation over splits" * bool(spreads.notna().any(axis=None))
    table.caption = f"{subject}{spread}. {key}"
    if len(table.header) > _MOST_PRINTED_SPREADS + 1:
        lean = [[each._replace(spread=None) for each in row] for row in table.rows]
        table.in_print = replace(table, caption=f"{subject}. {key}", rows=lean)
    return table


def pairs_table(result: Comparison) -> Table:
    test = "corrected t-test" if result.design is Design.SPLITS else "Wilcoxon signed-rank test"
    return Table(
        file_name(f"pairs-{result.metric}"),
        f"Every pair on {result.title}. The p is for that pair alone, by the "
        f"{test}; {_allowance(result)}.",
        [
            "Method",
            "Against",
            "Gain",
            *_RANK_SUMS * (result.design is Design.DATASETS),
            "p",
            "Verdict",
        ],
        [
            [
                *(words(each.first), words(each.second)),
                *(number(each.gap, sign="+"), *_rank_sums(each), p_value(each.shown_p)),
                words(result.standing(each.first, each.second)),
            ]
            for each in result.pairs
        ],
        n_key_columns=2,
    )
