"""skewbench run --dry-run"""

from argparse import Namespace
from contextlib import closing

from skewbench.commands.terminal import say, show_table
from skewbench.tasks.study import Study
from skewbench.tasks.train.estimate import duration, in_words, measured
from skewbench.tasks.train.plan import make_plan, start_executor, worker_count
from skewbench.tasks.workspace import Workspace

_LONGEST_PROBE = 60  # seconds


def show(study: Study, options: Namespace) -> int:
    workspace = Workspace.open(options.workspace)
    plan = make_plan(study, workspace, options.data_dir)
    limited = study.model_copy(update={"time_limit": min(study.time_limit, _LONGEST_PROBE)})
    with closing(start_executor(limited, options.jobs, None)) as executor:
        estimates = measured(plan, workspace, options.fresh, executor, limited.time_limit)
    rows = [
        (work.dataset.name, work.title, due, reused, duration(seconds), f"{megabytes:,.0f} MB")
        for work, (due, reused, seconds, megabytes) in zip(plan.work, estimates, strict=True)
    ]
    show_table(["Data set", "Method", "Trials", "Reused", "Time", "Memory"], rows)
    for name, splits in plan.splits.items():
        if splits.obstacle:
            say(f"{name} will be skipped. {splits.obstacle}")
    say(in_words(plan, estimates, worker_count(options.jobs)))
    return 0
