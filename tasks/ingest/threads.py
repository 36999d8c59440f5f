"""Work on a table's columns, on every core: Arrow and numpy do without the interpreter's lock."""

import os
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor

_AHEAD = 16  # each result may be as large as its column


def by_column[Result](
    work: Callable[[str], Result], names: Collection[str]
) -> Iterator[tuple[str, Result]]:
    """In the order of the names, so of several errors the first column's is raised."""
    with ThreadPoolExecutor(os.process_cpu_count()) as threads:
        yield from zip(names, threads.map(work, names, buffersize=_AHEAD), strict=True)
