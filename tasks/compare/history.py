"""A run beside the study's earlier ones: what moved, and why."""

import numpy as np

from skewbench.algorithms.statistics import paired, ranks
from skewbench.algorithms.statistics.claims import ALPHA
from skewbench.tasks.compare.differences import counterparts, differences
from skewbench.tasks.compare.results import metric_title
from skewbench.tasks.compare.standings import compare_run, is_binary
from skewbench.tasks.records.run import Run
from skewbench.tasks.records.scores import Changes, Evaluation, Lead, Move
from skewbench.tasks.workspace import Workspace


def previous_run(run: Run, workspace: Workspace) -> Run | None:
    """The study's last finished run before this one."""
    same = (each for each in reversed(workspace.runs()) if each.study == run.study.name)
    earlier = (each.id for each in same if each.finished and each.started < run.started)
    return next(filter(None, map(workspace.load_run, earlier)), None)


def changes_since(previous: Run, run: Run) -> Changes:
    earlier = {now.name: then for then, now in counterparts(previous, run)}
    before = {(each.training.dataset, each.training.method): each for each in previous.evaluations}
    both = [
        (before[pair], now)
        for now in run.evaluations
        if now.training.dataset in earlier
        and (pair := (earlier[now.training.dataset].name, now.training.method)) in before
    ]
    tested = [move for then, now in both if (move := _move(previous, run, then, now))]
    moved = [move for move in tested if abs(move.after - move.before) > ranks.TIE]
    # A study has many scores, and some would cross 0.05 by chance at every rerun.
    adjusted = ranks.holm(np.array([move.p for move in moved]))
    libraries = {
        name: f"{then.training.libraries[name]} to {version}"
        for then, now in both
        for name, version in now.training.libraries.items()
        if then.training.libraries.get(name, version) != version
    }

    def differing(field: str) -> list[str]:
        pairs = ((then.training, now.training) for then, now in both)
        return sorted({b.method for a, b in pairs if getattr(a, field) != getattr(b, field)})

    return Changes(
        previous_run=previous.id,
        previous_started=previous.started,
        metric=run.study.metric,
        moves=[
            m.model_copy(update={"p": p}) for m, p in zip(moved, adjusted, strict=True) if p < ALPHA
        ],
        data=[
            each.name for each in run.datasets if earlier.get(each.name, each).digest != each.digest
        ],
        code=differing("code"),
        parameters=differing("params"),
        libraries=libraries,
        title=metric_title(run.study.metric, is_binary(run)),
        differences=differences(previous, run),
        compared=len(tested),
        lead_before=_lead(previous),
        lead_after=_lead(run),
    )


def _lead(run: Run) -> Lead | None:
    (found,) = compare_run(run, [run.study.metric]).values()
    if found.leader is None:
        return None
    return Lead(method=found.leader, title=found.title, score=found.means[found.leader])


def _move(previous: Run, run: Run, then: Evaluation, now: Evaluation) -> Move | None:
    """The change in the study's metric, if it can be tested."""
    if then.is_partial or now.is_partial:
        return None
    metric, dataset = run.study.metric, now.training.dataset
    old, new = then.scores.get(metric, {}), now.scores.get(metric, {})
    old_splits, new_splits = previous.splits[then.training.dataset], run.splits[dataset]
    shared = [n for n in new if n in old and old_splits.digests[n] == new_splits.digests[n]]
    if len(shared) > 1:
        before, after = (np.array([scores[n] for n in shared]) for scores in (old, new))
        p = paired.MeanDifference(after - before, new_splits.overlap).p
    elif min(len(old), len(new)) > 1:
        before, after = (np.array(list(scores.values())) for scores in (old, new))
        p = paired.unpaired_p(before, after, max(old_splits.overlap, new_splits.overlap))
    else:
        return None
    return Move(
        dataset=dataset,
        method=now.training.method,
        before=before.mean(),
        after=after.mean(),
        p=p,
        is_regression=bool(after.mean() < before.mean()) == run.study.prefers_higher(metric),
    )
