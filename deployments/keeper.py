"""Run as a program: keeps a server up for as long as any process shares the lock of its users.

The system frees a lock when its holder dies, so the server ends even if its last user is killed.
"""

import fcntl
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from skewbench.tasks.processes import SupervisedProcess


def keep(users: Path, command: list[str]) -> None:
    server, is_over = SupervisedProcess(command), threading.Event()

    def end_after(wait: Callable[[], object]) -> None:
        wait()
        is_over.set()

    with users.open("a") as lock:
        # Once it has the lock, newcomers wait until this server is gone, and then start another.
        for wait in (server.process.wait, lambda: fcntl.flock(lock, fcntl.LOCK_EX)):
            threading.Thread(target=end_after, args=[wait], daemon=True).start()
        is_over.wait()
        server.stop(grace_seconds=0.5)


if __name__ == "__main__":
    keep(Path(sys.argv[1]), sys.argv[2:])
