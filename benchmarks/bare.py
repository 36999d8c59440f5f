"""Run as a program: the study `quick` through the same stages, without Prefect or MLflow."""

import gc
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from skewbench.tasks.processes import collect_garbage_rarely


def main() -> None:
    from skewbench.tasks.compare.champions import crown
    from skewbench.tasks.compare.standings import standings
    from skewbench.tasks.records.run import Run
    from skewbench.tasks.report.sections import run_page
    from skewbench.tasks.score.evaluation import evaluate
    from skewbench.tasks.study_file import load_study
    from skewbench.tasks.train.plan import make_plan, start_executor
    from skewbench.tasks.train.trials import Trainer
    from skewbench.tasks.versions import versions
    from skewbench.tasks.workspace import Workspace

    study, workspace = load_study("quick"), Workspace.open("workspace")
    with closing(start_executor(study, 2, None)) as executor, ThreadPoolExecutor(4) as threads:
        plan = make_plan(study, workspace)
        trainings = threads.map(Trainer(workspace, executor, True, lambda: None).train, plan.work)
        evaluations = [
            evaluate(each.dataset, each.splits, [training], workspace, plan.study)[0]
            for each, training in zip(plan.work, trainings, strict=True)
        ]
    fields = {"datasets": plan.datasets, "splits": plan.splits, "evaluations": evaluations}
    run = Run(
        id="bare", study=plan.study, started=0, versions=versions("skewbench"), tracker="", **fields
    )
    found = standings(run)
    run = crown(run, found.winners, None, workspace)
    run_page(run, found).write(Path("out"))
    fitting = sum(fit.busy_seconds for each in evaluations for fit in each.training.fits)
    Path("out/summary.json").write_text(json.dumps({"seconds": {"fitting": fitting}}))


if __name__ == "__main__":
    collect_garbage_rarely()  # as the command does, before its imports
    main()
    gc.freeze()
