"""A run beside the study's earlier ones: what moved, and why."""

import numpy as np

from skewbench.algorithms.scoring import METRICS
from skewbench.algorithms.statistics import paired, ranks
from skewbench.tasks.compare.results import ALPHA
from skewbench.tasks.records.run import Run
from skewbench.tasks.records.scores import Changes, Evaluation, Move
from skewbench.tasks.workspace import Workspace


def previous_run(run: Run, workspace: Workspace) -> Run | None:
    """The study's last finished run before this one."""
    same = (each for each in reversed(workspace.runs()) if each.study == run.study.name)
    earlier = (each.id for each in same if each.finished and each.started < run.started)
    return next(filter(None, map(workspace.load_run, earlier)), None)


def changes_since(previous: Run, run: Run) -> Changes:
    metric, before = run.study.metric, previous.scored
    both = [(before[pair], now) for pair, now in run.scored.items() if pair in before]
    moves = [_move(previous, run, then, now) for then, now in both]
    moved = [move for move in moves if move is not None]
    # A study has many scores, and some would cross 0.05 by chance at every rerun.
    adjusted = ranks.holm(np.array([move.p for move in moved]))
    digests = {dataset.name: dataset.digest for dataset in previous.datasets}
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
        metric=metric,
        moves=[
            m.model_copy(update={"p": p}) for m, p in zip(moved, adjusted, strict=True) if p < ALPHA
        ],
        data=[
            each.name for each in run.datasets if digests.get(each.name, each.digest) != each.digest
        ],
        code=differing("code"),
        parameters=differing("params"),
        libraries=libraries,
    )


def _move(previous: Run, run: Run, then: Evaluation, now: Evaluation) -> Move | None:
    """The change in the study's metric, if there is one and it can be tested."""
    metric, dataset = run.study.metric, now.training.dataset
    old, new = then.scores.get(metric, {}), now.scores[metric]
    old_splits, new_splits = previous.splits[dataset], run.splits[dataset]
    shared = [n for n in new if n in old and old_splits.digests[n] == new_splits.digests[n]]
    if len(shared) > 1:
        before, after = (np.array([scores[n] for n in shared]) for scores in (old, new))
        p = paired.MeanDifference(after - before, new_splits.overlap).p
    elif min(len(old), len(new)) > 1:
        before, after = (np.array(list(scores.values())) for scores in (old, new))
        p = paired.unpaired_p(before, after, max(old_splits.overlap, new_splits.overlap))
    else:
        return None
    if abs(gain := float(after.mean() - before.mean())) <= ranks.TIE:
        return None
    return Move(
        dataset=dataset,
        method=now.training.method,
        before=before.mean(),
        after=after.mean(),
        p=p,
        is_regression=(gain < 0) == METRICS[metric].higher_is_better,
    )
