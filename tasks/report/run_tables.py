"""The tables that need a run's own records: data, classes, times, winners and mishaps."""

from collections import Counter, defaultdict

import numpy as np

from skewbench.tasks.compare.standings import Winner
from skewbench.tasks.compare.verdict import joined, metric_title, some_of
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.run import Run
from skewbench.tasks.records.scores import Changes, Evaluation
from skewbench.tasks.records.training import Status
from skewbench.tasks.report.table import Cell, Table, number, p_value, words

# Beyond this, only the winner's confusion matrix is drawn.
_MOST_CONFUSION_CELLS = 3000


def mean_seconds(evaluation: Evaluation, phase: str = "fit") -> float | None:
    times = [t.seconds[phase] for t in evaluation.training.trials if phase in t.seconds]
    return float(np.mean(times)) if times else None


def winners_table(run: Run, winners: dict[str, Winner]) -> Table:
    table = Table(
        "winners",
        f"The best method on each data set by {metric_title(run.study.metric)}. Having been "
        "chosen among several, its score is slightly optimistic, by about the amount shown. "
        "Methods count as close if a corrected t-test cannot tell them from it.",
        ["Data set", "Winner", "Score", "Optimism", "Close to it", "Champion"],
        is_prose=True,
    )
    for dataset, winner in winners.items():
        method, versus = winner.evaluation.training.method, winner.comparison.versus_control
        close = [name for name, each in versus.items() if not each.is_significant]
        champion = run.champions[dataset]
        title = champion.method + f" ({champion.reason})" * (champion.method != method)
        listed = "all others" if 1 < len(close) == len(versus) else some_of(close or ["none"])
        score, optimism = number(winner.comparison.means[method]), number(winner.optimism)
        table.rows.append(
            [words(dataset), words(method), score, optimism, words(listed), words(title)]
        )
    return table


def datasets_table(run: Run) -> Table:
    header = ["Data set", "Rows", "Features", "Classes", "Imbalance", "Origin", "Digest"]
    table = Table(
        "datasets", "Imbalance is the largest class over the smallest.", header, is_prose=True
    )
    for each in run.datasets:
        sizes = each.classes.values()
        origin = each.origin + f" ({each.credit})" * bool(each.credit)
        counts = [number(count, 0) for count in (each.rows, len(each.features), len(sizes))]
        ratio = number(max(sizes) / min(sizes), 1)
        table.rows.append(
            [words(each.name), *counts, ratio, words(origin), words(each.digest[:10])]
        )
    return table


def recall_table(dataset: Dataset, evaluations: list[Evaluation]) -> Table:
    header = ["Method", *(f"{label} ({count:,})" for label, count in dataset.classes.items())]
    table = Table("", "Recall of each class over all splits, with the class's size.", header)
    for each in evaluations:
        recalls = [
            row[at] / sum(row) if sum(row) else None for at, row in enumerate(each.confusion)
        ]
        cells = [number(recall, 2)._replace(shade=recall or 0) for recall in recalls]
        table.rows.append([words(each.training.method), *cells])
    return table


def confusion_tables(dataset: Dataset, evaluations: list[Evaluation]) -> list[Table]:
    """For as many of `evaluations`, from the first, as a page can bear."""
    shown = evaluations[: max(1, _MOST_CONFUSION_CELLS // len(dataset.classes) ** 2)]
    return [
        Table(
            "",
            each.training.method,
            ["true \\ predicted", *dataset.classes],
            [
                [words(label), *(Cell(n, f"{n:,}", shade=n / max(sum(row), 1)) for n in row)]
                for label, row in zip(dataset.classes, each.confusion, strict=True)
            ],
        )
        for each in shown
    ]


def mishaps_table(run: Run) -> Table:
    """Every failure, skip and fallback, with methods that met the same one on a single row."""
    classes = {dataset.name: list(dataset.classes) for dataset in run.datasets}
    met: dict[tuple[int, str, str, str], list[str]] = defaultdict(list)
    for evaluation in run.evaluations:
        training = evaluation.training
        for (order, kind, what), count in Counter(
            _mishaps(evaluation, classes[training.dataset])
        ).items():
            times = f" ({count} of {len(training.trials)})" * (kind in ("Failed", "Fallback"))
            met[order, kind, training.dataset, what].append(training.method + times)
    rows = [
        [words(kind), words(dataset), words(what), words(", ".join(methods))]
        for (_, kind, dataset, what), methods in sorted(met.items())
    ]
    header = ["Kind", "Data set", "What happened", "Methods (trials)"]
    return Table("mishaps", "Failures, skips and fallbacks.", header, rows, is_prose=True)


def _mishaps(evaluation: Evaluation, classes: list[str]) -> list[tuple[int, str, str]]:
    training, found = evaluation.training, []
    for number_, trial in enumerate(training.trials):
        found += [(3, "Fallback", note) for note in trial.notes]
        if trial.status is not Status.COMPLETED:
            found.append((int(trial.status is Status.SKIPPED), trial.status.title(), trial.cause))
        elif number_ not in evaluation.scores.get("mauc", ()):
            found.append(
                (3, "Fallback", "A split's test rows are of one class, so it has no score.")
            )
    if training.model and training.model.cause:
        found.append((0, "Refit failed", training.model.cause))
    for label, row, at in zip(classes, evaluation.confusion, range(len(classes)), strict=True):
        if sum(row) and not row[at]:
            found.append((2, "Missed class", f"No test row of the class {label!r} was recognised."))
    return found


def changes_in_words(changes: Changes) -> str:
    differences = [
        f"the {what} of {joined(names)}"
        for what, names in [
            ("data", changes.data),
            ("code", changes.code),
            ("parameters", changes.parameters),
        ]
        if names
    ] + [f"{name} from {span}" for name, span in changes.libraries.items()]
    cause = (
        f"Changed: {'; '.join(differences)}."
        if differences
        else "Data, code and libraries are unchanged."
    )
    n_worse = sum(move.is_regression for move in changes.moves)
    title = metric_title(changes.metric)
    if not changes.moves:
        return f"No {title} moved beyond split noise since the previous run. {cause}"
    return (
        f"Since the previous run, {title} moved beyond split noise: "
        f"{n_worse} for the worse and {len(changes.moves) - n_worse} for the better. {cause}"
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
    )
