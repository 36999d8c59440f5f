"""One method on one data set: reuse what the workspace has, and compute the rest."""

from collections.abc import Callable
from concurrent.futures import as_completed
from dataclasses import dataclass
from typing import Any

from skewbench.tasks.records.training import Outcome, Status, TrainingResult
from skewbench.tasks.train.assignment import REFIT, Assignment
from skewbench.tasks.workers.executor import Executor
from skewbench.tasks.workspace import Workspace


@dataclass(frozen=True)
class Trainer:
    workspace: Workspace
    executor: Executor
    fresh: bool
    on_trial: Callable[[], None]

    def train(self, work: Assignment) -> TrainingResult:
        numbers, model = range(len(work.splits.digests)), None
        if work.obstacle:
            trials = [Outcome(key="", status=Status.SKIPPED, cause=work.obstacle) for _ in numbers]
        else:
            trials = self._outcomes(work, numbers, {}, self.on_trial)
        if (chosen := work.refit_settings(trials)) is not None:
            (model,) = self._outcomes(work, [REFIT], chosen, lambda: None)
        return work.result(trials, model)

    def _outcomes(
        self, work: Assignment, numbers: Any, chosen: dict[str, Any], tick: Callable[[], None]
    ) -> list[Outcome]:
        outcomes, pending = {}, {}
        for number in numbers:
            key = work.key(number, chosen)
            if not self.fresh and (kept := self.workspace.reusable(key)):
                outcomes[number] = kept
                tick()
                continue
            job = work.job(number, chosen, self.workspace, self.fresh)
            pending[self.executor.submit(job)] = number
        for future in as_completed(pending):
            outcome, payload = future.result()
            if outcome.status is Status.COMPLETED:
                self.workspace.save_checkpoint(outcome, payload)
            outcomes[pending.pop(future)] = outcome
            tick()
        return [outcomes[number] for number in numbers]
