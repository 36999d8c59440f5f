"""skewbench export"""

from argparse import Namespace

from skewbench.commands.terminal import say
from skewbench.tasks.errors import counted
from skewbench.tasks.report.study_folder import export_study
from skewbench.tasks.workspace import Workspace


def main(options: Namespace) -> int:
    workspace = Workspace.open(options.workspace)
    plan = export_study(
        options.study, options.out, workspace, options.data_dir, with_data=not options.no_data
    )
    sizes = counted(len(plan.study.methods), "method"), counted(len(plan.datasets), "data set")
    say("Exported {} on {}.".format(*sizes))
    if (options.out / "data").is_dir():
        say("It holds copies of your data files; --no-data gives their checksums alone.")
    say(f"To repeat it: skewbench run {options.out / 'study.toml'}")
    return 0
