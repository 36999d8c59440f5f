"""The one way this package compiles a function, and helpers that keep loops vectorised."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np

from skewbench.algorithms import compile_notice

_IMPORT = re.compile(r"^from (skewbench\.algorithms[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
compile_notice.listen()


@cache
def _source_digest(module: str) -> str:
    """Of the module, and of all that it imports from this package, at any remove."""
    sources: dict[str, str] = {}
    wanted = [module]
    while wanted:
        name = wanted.pop()
        file = Path(__file__).parent.joinpath(*name.split(".")[2:]).with_suffix(".py")
        if name not in sources and file.is_file():
            sources[name] = file.read_text(encoding="utf-8")
            for parent, names in _IMPORT.findall(sources[name]):
                wanted += [parent, *(f"{parent}.{each}" for each in re.findall(r"\w+", names))]
    return hashlib.sha256("".join(sources.values()).encode()).hexdigest()[:12]


def _compile[Function: Callable[..., Any]](function: Function, liberties: set[str]) -> Function:
    # numba checks only a function's own file, though its machine code holds its callees' too.
    # The cache's files are named after the function, so a new name gets new ones.
    function.__qualname__ += f"_{_source_digest(function.__module__)}"
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": liberties}
    options["no_cfunc_wrapper"] = True  # none is passed as a value, and each takes time to compile
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return cast(Function, numba.njit(**options)(function))


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile with the arithmetic exactly as written, but for fused multiply-adds."""
    return _compile(function, {"contract"})


def compiled_sums[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile with leave to reorder additions, without which a sum stays scalar."""
    return _compile(function, {"contract", "reassoc"})


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile into each caller. It spares a pass, as each compiled caller redoes its callees."""
    return cast(Function, numba.njit(inline="always")(function))


@inlined
def unsigned(index: int) -> Any:
    """With such an index, numba omits the check for a negative one, which blocks vectorising."""
    return np.uint64(index)


@inlined
def variable(constant: int) -> Any:
    """For a constant that is passed on, which would get its own version of each callee."""
    return np.int64(constant)


@inlined
def span(start: int, stop: int) -> range:
    return range(unsigned(start), unsigned(stop))


@inlined
def bits_of(value: float) -> Any:
    return np.float64(value).view(np.int64)


@inlined
def float_of(bits: Any) -> Any:
    return np.int64(bits).view(np.float64)
