"""Giving an estimator its parameters, so that none is ignored in silence."""

import ctypes
import inspect
import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from sklearn.base import clone

from skewbench.algorithms.capabilities import Settings, capabilities_of
from skewbench.tasks.errors import InputError, listing, unknown

_KEYED_BY_LABEL = ("class_weight", "sampling_strategy")
_NEEDS = {
    "classifier": ("fit", "predict", "get_params"),
    "sampler": ("fit_resample", "get_params"),
}


def constructed(source: Any, params: Settings, kind: str = "classifier") -> Any:
    """From a class, a function that returns an estimator, or an estimator to copy."""
    if hasattr(source, "get_params") and not inspect.isclass(source):
        estimator, rest = clone(source), params
    else:
        accepted = inspect.signature(source).parameters
        # Open keywords would take any name, so LightGBM's are looked up by `assign` instead.
        is_open = any(each.kind is each.VAR_KEYWORD for each in accepted.values())
        is_open &= not (inspect.isclass(source) and _aliases(source))
        rest = {name: each for name, each in params.items() if not (is_open or name in accepted)}
        estimator = source(**{name: each for name, each in params.items() if name not in rest})
    if not all(hasattr(estimator, method) for method in _NEEDS[kind]):
        *first, last = _NEEDS[kind]
        raise InputError(
            f"It is not a scikit-learn {kind}: it needs {', '.join(first)} and {last}."
        )
    return assign(estimator, rest)


def assign(estimator: Any, params: Settings) -> Any:
    """Set them, outer ones first, so that a new inner estimator can take parameters too."""
    for name in sorted(params, key=lambda name: name.count("__")):
        *path, own_name = name.split("__")
        owner = estimator.get_params().get("__".join(path)) if path else estimator
        if not hasattr(owner, "get_params"):
            raise unknown("parameter", name, estimator.get_params())
        known = {each: each for each in owner.get_params()} | _aliases(type(owner))
        if own_name not in known:
            raise unknown("parameter", name, ["__".join([*path, each]) for each in known])
        owner.set_params(**{known[own_name]: params[name]})
    return estimator


def fix_at(estimator: Any, settings: Settings) -> None:
    """Take `settings`, and give up any search of its own for them."""
    with_settings, rest = capabilities_of(estimator).with_settings, {}
    for name, value in (with_settings(settings) if with_settings else settings).items():
        if with_settings and hasattr(estimator, name):
            setattr(estimator, name, value)  # a subclass's constructor need not expose it
        else:
            rest[name] = value
    assign(estimator, rest)


def is_set(estimator: Any, name: str, params: Settings) -> bool:
    """Whether the user chose this parameter, in a study or on the estimator itself."""
    signatures = (inspect.signature(each).parameters for each in type(estimator).mro()[:-1])
    defaults = [accepted[name].default for accepted in signatures if name in accepted]
    is_given = any(each.rpartition("__")[2] == name for each in params)
    return is_given or [getattr(estimator, name)] != defaults[-1:]


def nested(estimator: Any) -> Iterator[Any]:
    """It, and every estimator among its parameters."""
    yield estimator
    for value in estimator.get_params().values():
        if hasattr(value, "get_params") and not inspect.isclass(value):
            yield value


def described(estimator: Any) -> dict[str, str]:
    """Every parameter, defaults included. An inner estimator is named, and then has its own."""
    return {
        name: type(value).__name__ if hasattr(value, "get_params") else str(value)
        for name, value in estimator.get_params().items()
    }


def _keyed_by_label(estimator: Any) -> Iterator[tuple[Any, str, Any]]:
    for owner in nested(estimator):
        for name in _KEYED_BY_LABEL:
            if isinstance(value := getattr(owner, name, None), dict | list):
                yield owner, name, value


def _place(key: Any, labels: list[str]) -> int | None:
    """TOML's keys are all text and Python's need not be, so 1 is "1.0" and true is "True"."""
    for plain in (str, _loosely):
        if plain(key) in (written := [plain(label) for label in labels]):
            return written.index(plain(key))
    return None


def _loosely(label: Any) -> float | str:
    with suppress(ValueError):
        return float(str(label))
    return str(label).casefold()


def check_labels(estimator: Any, labels: dict[str, list[str]]) -> None:
    """Each key must be a label of some data set, and each data set must have one among them."""
    every = list(dict.fromkeys(label for own in labels.values() for label in own))
    for _, name, keys in _keyed_by_label(estimator):
        if strays := [key for key in keys if _place(key, every) is None]:
            cause = f"{name} names {listing(strays)}, which is no label."
            raise InputError(f"{cause} The labels are {listing(every)}.")
        for dataset, own in labels.items():
            if keys and all(_place(key, own) is None for key in keys):
                raise InputError(f"{name} names none of {dataset}'s labels: {listing(own)}.")


def number_labels(estimator: Any, labels: list[str]) -> None:
    """Estimators see the classes numbered, so parameters that name labels must follow."""
    for owner, name, value in _keyed_by_label(estimator):
        places = {key: at for key in value if (at := _place(key, labels)) is not None}
        if isinstance(value, list):
            setattr(owner, name, list(places.values()))
        else:
            unnamed = dict.fromkeys(range(len(labels)), 1) if name == "class_weight" else {}
            setattr(owner, name, unnamed | {at: value[key] for key, at in places.items()})


def _aliases(kind: type) -> dict[str, str]:
    is_lightgbm = any(each.__module__.partition(".")[0] == "lightgbm" for each in kind.__mro__)
    return _lightgbm_aliases() if is_lightgbm else {}


@cache
def _lightgbm_aliases() -> dict[str, str]:
    """From each name that it knows to the one that takes effect.

    Its scikit-learn class passes all its own parameters on, and they override their aliases.
    """
    import lightgbm

    file = next(Path(lightgbm.__file__).parent.rglob("lib_lightgbm.*"), "lib_lightgbm.so")
    text, size = ctypes.create_string_buffer(1 << 20), ctypes.c_int64()
    ctypes.CDLL(str(file)).LGBM_DumpParamAliases(
        ctypes.c_int64(len(text)), ctypes.byref(size), text
    )
    own = lightgbm.LGBMClassifier().get_params()
    families = ([main, *others] for main, others in json.loads(text.value).items())
    return {
        name: next((each for each in family if each in own), family[0])
        for family in families
        for name in family
    }
