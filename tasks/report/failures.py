"""What failed, was skipped or fell back. The terminal and the report count it here."""

from collections import Counter, defaultdict

from skewbench.tasks.compare.verdict import joined, some_of
from skewbench.tasks.errors import counted
from skewbench.tasks.records.run import Run
from skewbench.tasks.records.scores import Evaluation
from skewbench.tasks.records.training import Status, TrainingResult
from skewbench.tasks.report.table import Table, words

_KINDS = _FAILED, _SKIPPED, _MISSED, _FALLBACK = "Failed", "Skipped", "Missed class", "Fallback"


def failure_total(run: Run) -> str:
    """Empty if nothing failed."""
    count = _failed_fits([each.training for each in run.evaluations])
    return count and f"{count} failed."


def failure_lines(run: Run) -> list[str]:
    """One for each cause."""
    return [
        f"{_who(trainings)} on {_where(trainings)}: {cause} ({_failed_fits(trainings, cause)})"
        for cause, trainings in _by_cause(run).items()
    ]


def failures_table(run: Run) -> Table:
    """Every failure, skip and fallback. Each cause of failure has one row."""
    rows = [
        (_FAILED, _where(trainings), cause, f"{_who(trainings)} ({_failed_fits(trainings, cause)})")
        for cause, trainings in _by_cause(run).items()
    ]
    rows += [
        (_SKIPPED, name, splits.obstacle, "all")
        for name, splits in run.splits.items()
        if splits.obstacle
    ]
    classes = {dataset.name: list(dataset.classes) for dataset in run.datasets}
    met: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for each in run.evaluations:
        training = each.training
        for (kind, what), count in Counter(_lesser_events(each, classes[training.dataset])).items():
            times = f" ({count} of {counted(len(training.trials), 'trial')})" * (kind == _FALLBACK)
            met[kind, training.dataset, what].append(training.method + times)
    rows += [(*event, ", ".join(methods)) for event, methods in sorted(met.items())]
    rows.sort(key=lambda row: _KINDS.index(row[0]))
    header = ["Kind", "Data set", "What happened", "Methods"]
    cells = [[*map(words, row)] for row in rows]
    return Table("failures", "Failures, skips and fallbacks.", header, cells, is_prose=True)


def _by_cause(run: Run) -> dict[str, list[TrainingResult]]:
    met = defaultdict(list)
    for training in (each.training for each in run.evaluations):
        for cause in dict.fromkeys(fit.cause for fit in training.failures):
            met[cause].append(training)
    return met


def _who(trainings: list[TrainingResult]) -> str:
    return joined(list(dict.fromkeys(each.method for each in trainings)))


def _where(trainings: list[TrainingResult]) -> str:
    return some_of(list(dict.fromkeys(each.dataset for each in trainings)))


def _failed_fits(trainings: list[TrainingResult], cause: str | None = None) -> str:
    kinds = Counter(
        "refit" if fit is each.model else "trial"
        for each in trainings
        for fit in each.failures
        if cause in (None, fit.cause)
    )
    return " and ".join(counted(kinds[kind], kind) for kind in ("trial", "refit") if kinds[kind])


def _lesser_events(evaluation: Evaluation, classes: list[str]) -> list[tuple[str, str]]:
    found = []
    for number, trial in enumerate(evaluation.training.trials):
        found += [(_FALLBACK, note) for note in trial.notes]
        if trial.status is Status.SKIPPED:
            found.append((_SKIPPED, trial.cause))
        elif trial.status is Status.COMPLETED and number not in evaluation.scores.get("mauc", ()):
            found.append((_FALLBACK, "A split's test rows are of one class, so it has no score."))
    for at, (label, row) in enumerate(zip(classes, evaluation.confusion, strict=True)):
        if sum(row) and not row[at]:
            found.append((_MISSED, f"No test row of the class {label!r} was recognised."))
    return found
