"""Run as a program: the loop inside a worker process, fed through its standard input."""

import logging
import os
import pickle
import sys
from importlib import import_module

from skewbench.tasks.processes import collect_garbage_rarely, importing
from skewbench.tasks.workers.executor import COMPILING, READY


def serve(preload: list[str]) -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # A method that prints or reads must not get between the two processes.
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def send(message: bytes) -> None:
        replies.write(message)
        replies.flush()

    with importing():
        for module in preload:
            import_module(module)
    while requests.peek():
        work = pickle.load(requests)
        work.prepare(lambda: send(COMPILING))
        send(READY)  # the time limit runs from here
        send(pickle.dumps(work.run()))


if __name__ == "__main__":
    collect_garbage_rarely()
    # The run tells of the long compile, once. A path that only large tables take needs seconds.
    logging.getLogger("skewbench").setLevel(logging.ERROR)
    serve(sys.argv[1:])
