"""The tables that need a run's own records: data, classes, times, winners and changes."""

import numpy as np

from skewbench.tasks.compare.results import metric_title
from skewbench.tasks.compare.standings import Winner, is_binary
from skewbench.tasks.compare.verdict import joined, some_of
from skewbench.tasks.errors import counted
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.run import Run
from skewbench.tasks.records.scores import Changes, Evaluation, Lead
from skewbench.tasks.report.table import Cell, Table, number, p_value, words

# Beyond this, only the winner's confusion matrix is drawn.
_MOST_CONFUSION_CELLS = 3000


def mean_seconds(evaluation: Evaluation, phase: str = "fit") -> float | None:
    times = [t.seconds[phase] for t in evaluation.training.trials if phase in t.seconds]
    return float(np.mean(times)) if times else None


def marked_name(evaluation: Evaluation) -> str:
    return evaluation.training.method + " (partial)" * evaluation.is_partial


def winners_table(run: Run, winners: dict[str, Winner]) -> Table:
    title = metric_title(run.study.metric, is_binary(run))
    table = Table(
        "winners",
        f"The best method on each data set by {title}. Having been "
        "picked among several, its score is optimistic, by about the amount shown; the interval "
        "allows for that. Methods are close if there is no evidence that it beats them.",
        ["Data set", "Winner", "Score", "95% interval", "Optimism", "Close to it"],
        is_prose=True,
    )
    for dataset, winner in winners.items():
        method, found = winner.evaluation.training.method, winner.comparison
        close, ends = found.peers(method), found.intervals.get(method)
        is_open = 1 < len(close) == len(found.ranks) - 1
        listed = "all others" if is_open else some_of(close or ["none"])
        if found.chance and not found.chance.is_beaten:
            listed += "; may be no better than chance"
        interval = words("{:.3f} to {:.3f}".format(*ends) if ends else "")
        figures = number(found.means[method]), interval, number(winner.optimism)
        table.rows.append([words(dataset), words(method), *figures, words(listed)])
    return table


def datasets_table(run: Run) -> Table:
    header = ["Data set", "Rows", "Features", "Classes", "Imbalance", "Origin", "Digest"]
    caption = "The data sets. Imbalance is the largest class's size over the smallest's."
    table = Table("datasets", caption, header, is_prose=True)
    specs = {spec.title: spec for spec in run.study.datasets}
    # Once for all its levels of noise.
    for name, each in {specs[d.name].variant_of or d.name: d for d in run.datasets}.items():
        sizes = each.classes.values()
        local = specs[each.name].path or specs[each.name].keel
        origin = (local.name if local else each.origin) + f" ({each.credit})" * bool(each.credit)
        counts = [number(count, 0) for count in (each.rows, len(each.features), len(sizes))]
        ratio = number(max(sizes) / min(sizes), 1)
        table.rows.append([words(name), *counts, ratio, words(origin), words(each.digest[:10])])
    table.in_print = table.without("Origin", "Digest")
    return table


def recall_table(dataset: Dataset, evaluations: list[Evaluation]) -> Table:
    header = ["Method", *(f"{label} ({count:,})" for label, count in dataset.classes.items())]
    table = Table("", "Recall of each class over all splits, with the class's size.", header)
    for each in evaluations:
        recalls = [
            row[at] / sum(row) if sum(row) else None for at, row in enumerate(each.confusion)
        ]
        cells = [number(recall, 2)._replace(shade=recall or 0) for recall in recalls]
        table.rows.append([words(marked_name(each)), *cells])
    return table


def confusion_tables(dataset: Dataset, evaluations: list[Evaluation]) -> list[Table]:
    """For as many of `evaluations`, from the first, as a page can bear."""
    shown = evaluations[: max(1, _MOST_CONFUSION_CELLS // len(dataset.classes) ** 2)]
    return [
        Table(
            "",
            marked_name(each),
            ["true \\ predicted", *dataset.classes],
            [
                [words(label), *(Cell(n, f"{n:,}", shade=n / max(sum(row), 1)) for n in row)]
                for label, row in zip(dataset.classes, each.confusion, strict=True)
            ],
        )
        for each in shown
    ]


def changes_in_words(changes: Changes) -> str:
    of_methods = {"code": changes.code, "parameters": changes.parameters}
    differences = [
        *changes.differences,
        *(f"the {what} of {joined(names)}" for what, names in of_methods.items() if names),
        *(f"{name} from {span}" for name, span in changes.libraries.items()),
    ]
    changed = "; ".join(differences) or "data, methods, splits, code and libraries are unchanged"
    before, after = (_lead_in_words(lead) for lead in (changes.lead_before, changes.lead_after))
    leads = f"The leader was {before}, and is {after}."
    if before == after:
        leads = f"The leader is still {after}." if changes.lead_after else "Neither has a leader."
    return f"Since the last run: {changed}. {leads} {_moves_in_words(changes)}"


def _lead_in_words(lead: Lead | None) -> str:
    return f"{lead.method} ({lead.title} {lead.score:.3f})" if lead else "none"


def _moves_in_words(changes: Changes) -> str:
    if not changes.compared:
        return "No score could be compared with an earlier one."
    among = f"Of {counted(changes.compared, f'{changes.title} score')} in both runs"
    if not changes.moves:
        return f"{among}, none moved beyond split noise."
    n_worse = sum(move.is_regression for move in changes.moves)
    return (
        f"{among}, {len(changes.moves)} moved beyond split noise: {n_worse} for the worse and "
        f"{len(changes.moves) - n_worse} for the better."
    )


def moves_table(changes: Changes) -> Table:
    return Table(
        "changes",
        "Scores that moved by more than split noise.",
        ["Data set", "Method", "Before", "After", "Holm p", "Direction"],
        [
            [
                *(words(move.dataset), words(move.method), number(move.before), number(move.after)),
                *(p_value(move.p), words("worse" if move.is_regression else "better")),
            ]
            for move in changes.moves
        ],
        is_prose=True,
    )
