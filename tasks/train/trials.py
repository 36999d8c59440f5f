"""One method on one data set: reuse what the workspace has, and compute the rest."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any

from skewbench.tasks.records.training import Outcome, Status, TrainingResult
from skewbench.tasks.train.assignment import REFIT, Assignment
from skewbench.tasks.workers.executor import Executor, Work, WorkerDied
from skewbench.tasks.workspace import Workspace


@dataclass(frozen=True)
class Trainer:
    workspace: Workspace
    executor: Executor
    fresh: bool
    on_trial: Callable[[], None]

    def train(self, work: Assignment, warn: Callable[[str], None] = print) -> TrainingResult:
        numbers, model = range(len(work.splits.digests)), None
        if work.obstacle:
            trials = [Outcome(key="", status=Status.SKIPPED, cause=work.obstacle) for _ in numbers]
        else:
            trials = self._outcomes(work, numbers, {}, self.on_trial, warn)
        if (chosen := work.refit_settings(trials)) is not None:
            (model,) = self._outcomes(work, [REFIT], chosen, lambda: None, warn)
        return work.result(trials, model)

    def trial(self, work: Assignment) -> Outcome:
        """Its first alone, with no model."""
        return self._outcomes(work, [0], {}, lambda: None, lambda _: None)[0]

    def _outcomes(
        self,
        work: Assignment,
        numbers: Any,
        chosen: dict[str, Any],
        tick: Callable[[], None],
        warn: Callable[[str], None],
    ) -> list[Outcome]:
        outcomes, pending, retried = {}, {}, set()
        finished: SimpleQueue[Future] = SimpleQueue()

        def submit(number: int, job: Work) -> None:
            pending[future := self.executor.submit(job)] = number, job
            future.add_done_callback(finished.put)

        for number in numbers:
            if not self.fresh and (kept := self.workspace.reusable(work.key(number, chosen))):
                outcomes[number] = kept
                tick()
            else:
                submit(number, work.job(number, chosen, self.workspace, self.fresh))
        while pending:
            number, job = pending.pop(future := finished.get())
            try:
                outcome, payload = future.result()
            except WorkerDied as died:
                if number not in retried:  # the fault may have been the machine's
                    warn(f"A fit is tried once more. {died}")
                    retried.add(number)
                    submit(number, job)
                    continue
                outcome, payload = job.failed(str(died))
            if outcome.status is Status.COMPLETED:
                self.workspace.save_checkpoint(outcome, payload)
            outcomes[number] = outcome
            tick()
        return [outcomes[number] for number in numbers]
