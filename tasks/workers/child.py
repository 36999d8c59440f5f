"""Run as a program: the loop inside a worker process, fed through its standard input."""

import os
import pickle
import sys
from importlib import import_module

from skewbench.tasks.processes import collect_garbage_rarely


def serve(preload: list[str]) -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # A method that prints or reads must not get between the two processes.
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for module in preload:
        import_module(module)
    while requests.peek():
        work = pickle.load(requests)
        work.prepare()
        replies.write(b".")  # the time limit runs from here
        replies.flush()
        pickle.dump(work.run(), replies)
        replies.flush()


if __name__ == "__main__":
    collect_garbage_rarely()
    serve(sys.argv[1:])
