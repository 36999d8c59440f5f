"""What a plan will cost, roughly."""

from typing import NamedTuple

from skewbench.tasks.errors import counted
from skewbench.tasks.train.assignment import Assignment
from skewbench.tasks.train.plan import Plan
from skewbench.tasks.workspace import Workspace


class Estimate(NamedTuple):
    due: int  # trials to compute
    reused: int
    seconds: float  # on one worker
    megabytes: float


def estimate(work: Assignment, workspace: Workspace, fresh: bool) -> Estimate:
    numbers, cost = range(0 if work.obstacle else len(work.splits.digests)), work.trial_cost
    due = sum(fresh or not workspace.checkpoint(work.key(each)).exists() for each in numbers)
    fits = due + bool(due)  # with the refit
    return Estimate(due, len(numbers) - due, cost.seconds * fits, cost.megabytes)


def in_words(plan: Plan, estimates: list[Estimate], workers: int) -> str:
    due, reused, seconds, megabytes = zip(*estimates, strict=True)
    methods, datasets = len(plan.study.methods), len(plan.datasets)
    return (
        f"{counted(methods, 'method')} on {counted(datasets, 'data set')}: "
        f"{counted(sum(due), 'trial')} to compute, and {sum(reused):,} to reuse. "
        f"A rough estimate for {counted(workers, 'worker')}: {duration(sum(seconds) / workers)}, "
        f"and {max(megabytes) * workers:,.0f} MB of memory."
    )


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
