"""Loading a pickled model, even one that another version of Python saved.

A user's own class is pickled with its methods' bytecode, which would crash any other version. Most
such classes only change how a library's estimator is fitted, and predict without those methods.
"""

import pickle
import sys
from collections.abc import Callable, Mapping
from typing import IO, Any, NoReturn

from skewbench.tasks.errors import InputError

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
type Name = tuple[str, str]  # a module, and a name in it


class ModelUnpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes], moved: Mapping[Name, Name], is_this_python: bool) -> None:
        super().__init__(file)
        self._moved, self._is_this_python = moved, is_this_python

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(*self._moved.get((module, name), (module, name)))
        if self._is_this_python or not module.startswith("cloudpickle"):
            return found
        # The three steps by which cloudpickle's files rebuild a function.
        without_bytecode: dict[str, Callable[..., Any]] = {
            "_builtin_type": lambda kind: _name_alone if kind == "CodeType" else found(kind),
            "_make_function": _unable,
            "_function_setstate": _nothing,
        }
        return without_bytecode.get(name, found)


def _name_alone(*of_code: Any) -> str:
    return str(of_code[11])  # co_name


def _nothing(*_: Any) -> None:
    pass


def _unable(name: str, *_: Any) -> Callable[..., NoReturn]:
    def refuse(*_: Any, **__: Any) -> NoReturn:
        raise InputError(
            f"The model needs its author's {name!r}, which was saved by another version of Python "
            f"than {PYTHON}. Run its study again, or load it in the environment that its folder's "
            "python_env.yaml describes."
        )

    return refuse
