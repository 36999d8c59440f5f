"""Comparisons and figures that were made before, from the same inputs, are read back."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from joblib import Memory

from skewbench import algorithms, tasks
from skewbench.tasks.records.base import digest
from skewbench.tasks.versions import versions

_LIBRARIES = "matplotlib", "numpy", "pandas", "pydantic", "scipy"
_MOST_KEPT = 500

_memory: ContextVar[Memory] = ContextVar("memory")


@contextmanager
def kept_in(folder: Path) -> Iterator[None]:
    """Outside this block, nothing is kept."""
    memory = Memory(folder, verbose=0)
    with _memory.set(memory):
        yield
    memory.reduce_size(items_limit=_MOST_KEPT)


def kept[Result](function: Callable[..., Result], *inputs: Any) -> Result:
    """`function(*inputs)`, which must depend on nothing else."""
    return _memory.get(Memory()).cache(_call)(function, inputs, _code())


def _call[Result](function: Callable[..., Result], inputs: tuple, _code: str) -> Result:
    return function(*inputs)


@cache
def _code() -> str:
    """All of it, since a list of the modules that matter could miss one."""
    folders = (Path(*package.__path__) for package in (algorithms, tasks))
    files = (file for folder in folders for file in sorted(folder.rglob("*.py")))
    return digest(*files, versions(*_LIBRARIES))
