"""Run as a program: Prefect's command line, with less garbage collection while it starts."""

import runpy

from skewbench.tasks.processes import collect_garbage_rarely

if __name__ == "__main__":
    collect_garbage_rarely()
    runpy.run_module("prefect", run_name="__main__", alter_sys=True)
