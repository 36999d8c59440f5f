"""skewbench run --dry-run"""

from argparse import Namespace

from skewbench.commands.terminal import say, show_table
from skewbench.tasks.folders import data_folder
from skewbench.tasks.ingest.store import ingest
from skewbench.tasks.methods.defaults import with_defaults
from skewbench.tasks.split.splits import draw_splits
from skewbench.tasks.study import Study
from skewbench.tasks.train.plan import assignments, worker_count
from skewbench.tasks.workspace import Workspace


def show(study: Study, options: Namespace) -> int:
    workspace, folder = Workspace.open(options.workspace), data_folder(options.data_dir)
    datasets = [ingest(spec, workspace, study.suite, folder) for spec in study.datasets]
    study = with_defaults(study, datasets)
    assert study.splitting is not None
    splits = {d.name: draw_splits(d, study.splitting, study.seed, workspace) for d in datasets}
    rows, n_trials, seconds, megabytes = [], 0, 0.0, 0.0
    for work in assignments(study, datasets, splits, workspace):
        numbers = range(0 if work.obstacle else len(work.splits.digests))
        due = sum(options.fresh or not workspace.reusable(work.key(each)) for each in numbers)
        cost = work.trial_cost
        own_seconds = cost.seconds * (due + bool(due))  # with the refit
        names = work.dataset.name, work.recipe.spec.title
        rows.append(
            (*names, due, len(numbers) - due, _duration(own_seconds), f"{cost.megabytes:,.0f} MB")
        )
        n_trials, seconds = n_trials + due, seconds + own_seconds
        megabytes = max(megabytes, cost.megabytes)
    show_table(["Data set", "Method", "Trials", "Reused", "Time", "Memory"], rows)
    jobs = worker_count(options.jobs)
    say(
        f"{n_trials:,} trials to compute. A rough estimate for {jobs} workers: "
        f"{_duration(seconds / jobs)}, and {megabytes * jobs:,.0f} MB of memory."
    )
    return 0


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
