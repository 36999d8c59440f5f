"""What was added, removed or replaced between two runs of a study, in words."""

from collections.abc import Collection, Iterable

from skewbench.tasks.compare.verdict import some_of
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.run import Run
from skewbench.tasks.study import Splitting


def counterparts(previous: Run, run: Run) -> list[tuple[Dataset, Dataset]]:
    """Each data set beside the earlier one of its name, or beside the one that it replaces."""
    before, now = ({each.name: each for each in which.datasets} for which in (previous, run))
    pairs = [(before[name], now[name]) for name in now if name in before]
    gone, new = _without(before, now), _without(now, before)
    return [*pairs, (before[gone[0]], now[new[0]])] if len(gone) == len(new) == 1 else pairs


def differences(previous: Run, run: Run) -> list[str]:
    """Of the study, its data and its failures; not of code, parameters or libraries."""
    pairs, old, new = counterparts(previous, run), previous.study, run.study
    found = [f"data set {a.name} replaced by {b.name}" for a, b in pairs if a.name != b.name]
    found += _membership(
        "data set",
        _without((each.name for each in previous.datasets), [a.name for a, _ in pairs]),
        _without((each.name for each in run.datasets), [b.name for _, b in pairs]),
    )
    found += [f"{b.name}'s {what}" for a, b in pairs for what in _in_data(a, b)]
    found += _membership("method", *([spec.title for spec in each.methods] for each in (old, new)))
    found += _settings(
        {
            "seed": (old.seed, new.seed),
            "metric": (old.metric, new.metric),
            "control": (old.control, new.control),
            "splits": (_splitting(old.splitting), _splitting(new.splitting)),
        }
    )
    failed, failing = _failing(previous), _failing(run)
    found += [f"{some_of(names)} failed" for names in [_without(failing, failed)] if names]
    mended = [spec.title for spec in new.methods if spec.title in _without(failed, failing)]
    return [*found, f"{some_of(mended)} no longer failed"] if mended else found


def _in_data(old: Dataset, new: Dataset) -> list[str]:
    found = _settings(
        {
            "rows": (f"{old.rows:,}", f"{new.rows:,}"),
            "class counts": (_class_counts(old), _class_counts(new)),
            "target": (old.target, new.target),
            "positive class": (old.positive, new.positive),
            "group": (old.group, new.group),
            "time": (old.time, new.time),
        }
    )
    found += _membership("column", old.features, new.features)
    return found or ["values changed"] * (old.digest != new.digest)


def _class_counts(dataset: Dataset) -> str:
    return f"({', '.join(f'{label}: {count:,}' for label, count in dataset.classes.items())})"


def _splitting(plan: Splitting | None) -> str | None:
    if plan is None:
        return None
    kind = f"{plan.folds}-fold" if plan.kind == "kfold" else f"{plan.test_share:.0%} hold-out"
    return f"{plan.count} ({kind}, {plan.inner_folds} inner folds)"


def _failing(run: Run) -> list[str]:
    return list(dict.fromkeys(e.training.method for e in run.evaluations if e.training.failures))


def _settings(values: dict[str, tuple[object, object]]) -> list[str]:
    return [
        f"{name} from {'none' if old is None else old} to {'none' if new is None else new}"
        for name, (old, new) in values.items()
        if old != new
    ]


def _membership(noun: str, old: list[str], new: list[str]) -> list[str]:
    changed = {"added": _without(new, old), "removed": _without(old, new)}
    return [
        f"{noun}{'s' * (len(names) > 1)} {some_of(names)} {how}"
        for how, names in changed.items()
        if names
    ]


def _without(names: Iterable[str], others: Collection[str]) -> list[str]:
    return [name for name in names if name not in others]
