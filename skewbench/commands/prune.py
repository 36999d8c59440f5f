"""skewbench prune"""

from argparse import Namespace

from skewbench.commands.terminal import say
from skewbench.tasks.errors import InputError
from skewbench.tasks.pruning import prune
from skewbench.tasks.workspace import Workspace


def main(options: Namespace) -> int:
    if not (options.workspace / "workspace.json").is_file():
        raise InputError(f"{options.workspace} is not a workspace.")
    pruned = prune(Workspace.open(options.workspace), options.keep_runs)
    say(f"Deleted {pruned.runs} runs, and freed {max(pruned.megabytes, 0):,.1f} MB.")
    if not pruned.was_complete:
        say("A run is under way, so trials, tables and MLflow's runs were left for next time.")
    if pruned.trouble:
        say(pruned.trouble, "red")
    return int(bool(pruned.trouble))
