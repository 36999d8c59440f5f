"""Calls between compiled functions that leave the callee's code where it is.

numba copies a callee into its caller, and optimises it again there, and again in the caller's
caller. With the solver's six levels, that was most of the time to compile. Here a caller holds
only the callee's address, which it asks for on its first call in a process.
"""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

_callees: dict[str, Any] = {}


def link(function: Callable[..., Any], dispatcher: Any) -> None:
    """Make compiled code that calls `function` run `dispatcher`, by its address."""
    name = f"{function.__module__}.{function.__name__}"
    _callees[name] = dispatcher

    def make_typer(context: Any) -> Any:
        def signature_for(*arguments: Any) -> Any:
            # A literal would get a version of its own.
            kinds = tuple(map(types.unliteral, arguments))
            dispatcher.compile(kinds)
            return dispatcher.overloads[kinds].signature

        signature_for.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
        return signature_for

    type_callable(function)(make_typer)
    lower_builtin(function, types.VarArg(types.Any))(partial(_build_call, name))


def _address(name: str, kinds: tuple[Any, ...]) -> int:
    _callees[name].compile(kinds)  # which loads it from the cache
    result = _callees[name].overloads[kinds]
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def _build_call(name: str, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    convention, kinds = context.call_conv, (signature.return_type, signature.args)
    pointer = convention.get_function_type(*kinds).as_pointer()
    known = cgutils.add_global_variable(builder.module, pointer, "address")
    known.linkage, known.initializer = "internal", pointer(None)
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, builder.load(known))):
        address = _build_python_call(context, builder, partial(_address, name, signature.args))
        builder.store(builder.bitcast(address, pointer), known)
    status, result = convention.call_function(builder, builder.load(known), *kinds, values)
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return result


def _build_python_call(context: Any, builder: Any, find: Callable[[], int]) -> Any:
    """The pointer that `find` returns. What it raises, such as Ctrl-C, is passed on."""
    python = context.get_python_api(builder)
    lock = python.gil_ensure()

    def checked(value: Any) -> Any:
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, value)):
            python.gil_release(lock)
            context.call_conv.return_exc(builder)
        return value

    function = checked(python.unserialize(python.serialize_object(find)))
    number = checked(python.call_function_objargs(function, ()))
    address = python.long_as_voidptr(number)
    python.decref(function)
    python.decref(number)
    python.gil_release(lock)
    return address
