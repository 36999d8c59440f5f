"""Which code and libraries a result came from."""

from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from skewbench.tasks.records.base import digest


@cache
def installed(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def versions(*names: str) -> dict[str, str]:
    return {name: version for name in names if (version := installed(name))}


def with_requirements(*names: str) -> dict[str, str]:
    """The versions of these distributions, and of all that they need."""
    found: dict[str, str] = {}
    wanted, seen = [(name, "") for name in names], set()
    while wanted:
        name, extra = wanted.pop()
        if (name, extra) in seen or not (version := installed(name)):
            continue
        seen.add((name, extra))
        found[canonicalize_name(name)] = version
        for each in map(Requirement, metadata.requires(name) or ()):
            if each.marker is None or each.marker.evaluate({"extra": extra}):
                wanted += [(each.name, option) for option in ("", *each.extras)]
    return dict(sorted(found.items()))


@cache
def code_digest(*modules: str) -> str:
    """A digest of these modules' source. A package counts without its sub-packages."""
    sources = []
    for module in modules:
        spec = find_spec(f"skewbench.{module}")
        assert spec is not None and spec.origin is not None, module
        path = Path(spec.origin)
        paths = sorted(path.parent.glob("*.py")) if spec.submodule_search_locations else [path]
        sources += [each.read_bytes() for each in paths]
    return digest(*sources)
