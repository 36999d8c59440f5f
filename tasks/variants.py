"""One entry of a study can stand for several: lists are crossed, and sweeps are spelt out."""

from collections.abc import Iterator
from itertools import product
from math import prod
from typing import Any

from skewbench.tasks.errors import InputError

NO_SAMPLER = "none"
OF_SAMPLER = "sampler__"
_MOST_VARIANTS = 1000

Entry = dict[str, Any]


def short_name(reference: str) -> str:
    """`Name` for file.py:Name, which says nothing of the user's folders."""
    return reference.rpartition(":")[2]


def with_sampler(classifier: str, sampler: str | None) -> str:
    return f"{classifier}+{short_name(sampler)}" if sampler else classifier


def with_settings(name: str, settings: dict[str, Any]) -> str:
    """Such as "cart (max_depth=3)"."""
    shown = ", ".join(
        f"{key.removeprefix(OF_SAMPLER)}={value_name(value)}" for key, value in settings.items()
    )
    return f"{name} ({shown})" if shown else name


def value_name(value: Any) -> str:
    return short_name(value) if isinstance(value, str) else str(value)


def has_variants(entry: Entry) -> bool:
    """Whether a method's entry has lists or a sweep that are yet to be spelt out."""
    is_grid = any(isinstance(entry.get(key), list) for key in ("method", "sampler"))
    return bool(is_grid or entry.get("sweep")) and not entry.get("variant_of")


def method_variants(entry: Entry) -> Iterator[Entry]:
    """An entry for each classifier, sampler and swept value."""
    methods, samplers = entry.get("method", entry.get("name")), entry.get("sampler")
    sweep = entry.get("sweep") or {}
    is_grid = isinstance(methods, list) or isinstance(samplers, list)
    if methods is None or not has_variants(entry):
        yield entry
        return
    if not (isinstance(sweep, dict) and all(isinstance(each, list) for each in sweep.values())):
        raise InputError("A sweep is written as { parameter = [values] }.")
    classifiers, samplers = _listed(methods), _listed(samplers)
    _check_lengths({"method": classifiers, "sampler": samplers} | sweep)
    for method, sampler in product(classifiers, samplers):
        if not (isinstance(method, str) and isinstance(sampler, str | None)):
            raise InputError("A list of methods or of samplers must hold their names.")
        classifier = entry.get("name") or short_name(method)
        if entry.get("name") and isinstance(methods, list):
            classifier = f"{classifier} {short_name(method)}"
        own: Entry = entry | {"method": method, "sampler": sampler, "variant_of": classifier}
        own = _without_sampler_settings(own) if sampler == NO_SAMPLER else own
        # A name given to one classifier with one sampler already names the two together.
        name = with_sampler(classifier, sampler if is_grid or not entry.get("name") else None)
        swept = own.get("sweep") or {}
        for values in product(*swept.values()):
            settings = dict(zip(swept, values, strict=True))
            point = {key: [value] for key, value in settings.items()}
            yield own | {"name": with_settings(name, settings), "sweep": point}


def noise_variants(entry: Entry, title: str) -> Iterator[Entry]:
    """An entry for each level of label noise."""
    _check_lengths({"label_noise": entry["label_noise"]})
    for share in entry["label_noise"]:
        name = f"{title} (noise {share})"
        yield entry | {"name": name, "label_noise": share, "variant_of": title}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _check_lengths(lists: dict[str, list[Any]]) -> None:
    for key, values in lists.items():
        if not values:
            raise InputError(f"The list for {key!r} is empty.")
    if (count := prod(map(len, lists.values()))) > _MOST_VARIANTS:
        raise InputError(f"One entry makes {count:,} variants; the limit is {_MOST_VARIANTS:,}.")


def _without_sampler_settings(entry: Entry) -> Entry:
    kept = {
        key: {name: each for name, each in entry[key].items() if not name.startswith(OF_SAMPLER)}
        for key in ("search", "sweep")
        if isinstance(entry.get(key), dict)
    }
    return entry | kept | {"sampler_params": {}}
