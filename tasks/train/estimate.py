"""What a plan will cost, roughly."""

import time
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from statistics import geometric_mean
from typing import NamedTuple

from skewbench.tasks.errors import counted
from skewbench.tasks.train.assignment import Assignment
from skewbench.tasks.train.plan import Plan
from skewbench.tasks.train.probe import Probe
from skewbench.tasks.workers.executor import Executor, WorkerDied
from skewbench.tasks.workspace import Workspace

_MEASURING_SECONDS = 15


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


def measured(
    plan: Plan, workspace: Workspace, fresh: bool, executor: Executor, time_limit: float
) -> list[Estimate]:
    """The estimates, corrected by timing part of a trial of each.

    Those that there is no time for are corrected as their method was on other data sets.
    """
    rough = [estimate(work, workspace, fresh) for work in plan.work]
    due = sorted(
        (at for at, each in enumerate(rough) if each.due), key=lambda at: -rough[at].seconds
    )
    factors = _corrections(plan, due, workspace, executor, time_limit)

    def correction(at: int) -> float:
        alike = [factors[n] for n in factors if plan.work[n].title == plan.work[at].title]
        return factors.get(at) or geometric_mean(alike or [1])

    return [each._replace(seconds=each.seconds * correction(at)) for at, each in enumerate(rough)]


def _corrections(
    plan: Plan, waiting: list[int], workspace: Workspace, executor: Executor, time_limit: float
) -> dict[int, float]:
    """Measured over supposed time, for those places in the plan that there is time for."""
    running: dict[Future, int] = {}
    factors, deadline = {}, None
    while waiting or running:
        while waiting and len(running) < executor.width:
            at = waiting.pop(0)
            probe = Probe(plan.work[at].job(0, {}, workspace, True), time_limit)
            running[executor.submit(probe)] = at
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            at = running.pop(future)
            with suppress(WorkerDied):
                if seconds := future.result():
                    seconds = min(seconds, plan.study.time_limit)  # where a trial is stopped
                    factors[at] = seconds / plan.work[at].trial_cost.seconds
        # It runs from the first result, which may have waited for the compiler.
        deadline = deadline or time.monotonic() + _MEASURING_SECONDS
        if time.monotonic() > deadline:
            unmeasured = {plan.work[at].title: at for at in reversed(waiting)}
            for at in [*factors, *running.values()]:
                unmeasured.pop(plan.work[at].title, None)
            waiting = list(unmeasured.values())
    return factors


def in_words(plan: Plan, estimates: list[Estimate], workers: int) -> str:
    due, reused, seconds, megabytes = zip(*estimates, strict=True)
    methods, datasets = len(plan.study.methods), len(plan.datasets)
    return (
        f"{counted(methods, 'method')} on {counted(datasets, 'data set')}: "
        f"{counted(sum(due), 'trial')} to compute, and {sum(reused):,} to reuse. "
        f"A rough estimate for {counted(workers, 'worker')}: {duration(sum(seconds) / workers)} "
        f"of fitting, and {max(megabytes) * workers:,.0f} MB of memory."
    )


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
