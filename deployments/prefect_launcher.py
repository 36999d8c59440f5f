"""Run as a program: Prefect's command line, with less garbage collection while it starts."""

import runpy
from importlib import import_module

from skewbench.tasks.processes import collect_garbage_rarely, importing

if __name__ == "__main__":
    collect_garbage_rarely()
    with importing():
        import_module("prefect.server.api.server")
    runpy.run_module("prefect", run_name="__main__", alter_sys=True)
