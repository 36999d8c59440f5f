"""How much memory there is for fits, and how they share it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_SHARE_FOR_FITS = 0.75
# By controller: the folder and the limit's file, in versions 2 and 1 of control groups.
_LIMITS = {"": ("", "memory.max"), "memory": ("memory", "memory.limit_in_bytes")}


def megabytes_for_fits(root: Path = Path("/")) -> float:
    """Most of the machine's, or of what a container or a batch queue allows."""
    return _SHARE_FOR_FITS * min([psutil.virtual_memory().total, *_group_limits(root)]) / 1e6


def _group_limits(root: Path) -> Iterator[int]:
    memberships = root / "proc/self/cgroup"
    for line in memberships.read_text().splitlines() if memberships.exists() else ():
        _, controller, group = line.split(":", 2)
        if controller in _LIMITS:
            (folder, file), own = _LIMITS[controller], Path(group.lstrip("/"))
            for each in (own, *own.parents):
                with suppress(OSError, ValueError):  # where there is no limit, it says "max"
                    yield int((root / "sys/fs/cgroup" / folder / each / file).read_text())


class SharedMemory:
    """One fit may have it all. When together they pass it, the largest has to go."""

    def __init__(self, megabytes: float) -> None:
        self._megabytes = megabytes
        self._used: dict[object, float] = {}

    def complaint(self, worker: object, pid: int, own_limit: float | None) -> str | None:
        """Why this worker must stop, if it must."""
        try:
            memory = psutil.Process(pid).memory_info()
        except psutil.Error:
            return None
        if own_limit and memory.rss > own_limit * 1e6:
            return f"It used more than the memory limit of {own_limit:,.0f} MB."
        # Libraries' code is in memory once, however many workers have it.
        self._used[worker] = own = (memory.rss - getattr(memory, "shared", 0)) / 1e6
        used, limit = list(self._used.values()), max(self._megabytes, own_limit or 0)
        if sum(used) <= limit or own < max(used):
            return None
        self.release(worker)  # at once, or the next largest would be stopped too
        if own > limit:
            return f"It used more than the memory limit of {limit:,.0f} MB."
        return (
            f"It used {own:,.0f} MB, the most of {len(used)} fits that together passed the "
            f"memory limit of {limit:,.0f} MB. Give fewer --jobs."
        )

    def release(self, worker: object) -> None:
        self._used.pop(worker, None)
