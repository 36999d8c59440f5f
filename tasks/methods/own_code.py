"""A user's own code: finding it, carrying it to a worker, and loading it there."""

import ast
import atexit
import importlib.util
import json
import pickletools
import shutil
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, Self

import cloudpickle

from skewbench.tasks.errors import InputError, unknown
from skewbench.tasks.methods.parameters import constructed
from skewbench.tasks.records.base import digest
from skewbench.tasks.study import map_leaves
from skewbench.tasks.versions import versions
from skewbench.tasks.workspace import Workspace, write_atomically

PICKLED = "pickled:"
_INSTALLED = ("site-packages", "dist-packages")


@dataclass(frozen=True)
class OwnCode:
    """The user's code and objects that a method names, by their references."""

    files: dict[str, Path] = field(default_factory=dict)  # what no package provides
    libraries: dict[str, str] = field(default_factory=dict)
    within_params: list[str] = field(default_factory=list)

    @classmethod
    def gather(cls, sources: list[str], params: Any, workspace: Workspace) -> tuple[Self, Any]:
        """What both name; and `params`, with a reference in place of each object."""
        found = cls()

        def referred(value: Any) -> Any:
            if not isinstance(value, str | int | float | None):
                value = stored(value, workspace)
            if is_reference(value):
                found._add(value, workspace)
                found.within_params.append(value)
            return value

        for reference in sources:
            found._add(reference, workspace)
        return found, map_leaves(referred, params)

    def _add(self, reference: str, workspace: Workspace) -> None:
        if reference.startswith(PICKLED):
            if not (path := workspace.code(reference.split(":")[1])).is_file():
                raise InputError("It was given to `evaluate` with another workspace.")
            self.files[reference] = path
            self.libraries.update(libraries_in(path.read_bytes()))
            return
        source, libraries = bundle(reference)
        self.libraries.update(libraries)
        if source:
            self.files[reference] = workspace.code(digest(source))
            write_atomically(self.files[reference], source)

    def load(self, reference: str) -> Any:
        """The class, function or estimator that `reference` names."""
        code = self.files[reference].read_bytes() if reference in self.files else None
        return cloudpickle.loads(code) if reference.startswith(PICKLED) else _named(reference, code)

    def loaded(self, params: dict[str, Any]) -> dict[str, Any]:
        """With a new object in place of each reference."""

        def made(value: Any) -> Any:
            if value not in self.within_params:
                return value
            source = self.load(value)
            return source if value.startswith(PICKLED) else constructed(source, {})

        return map_leaves(made, params)

    def without_folders(self, settings: dict[str, Any]) -> dict[str, Any]:
        """So that moving a file changes no trial's key."""
        return map_leaves(
            lambda v: Path(v).name if v in self.files and ".py:" in v else v, settings
        )

    def including(self, reference: str, workspace: Workspace) -> Self:
        more = replace(self, files=dict(self.files), libraries=dict(self.libraries))
        more._add(reference, workspace)
        return more

    def without(self, reference: str | None) -> Self:
        return replace(self, files={n: path for n, path in self.files.items() if n != reference})

    def moved_to(self, folder: Path) -> Self:
        return replace(self, files={name: folder / path.name for name, path in self.files.items()})


def load_from_source(reference: str) -> Any:
    """What `reference` names, as its files now stand."""
    return _named(reference, bundle(reference)[0])


def _named(reference: str, code: bytes | None) -> Any:
    module, _, name = reference.rpartition(":")
    module = Path(module).stem if module.endswith(".py") else module
    found = _import(module, code) if code else importlib.import_module(module)
    if not hasattr(found, name):
        raise unknown(f"name in {module}", name, vars(found))
    return getattr(found, name)


def is_reference(value: Any) -> bool:
    """Whether it is file.py:Name or package.module:Name, and not text such as binary:logistic."""
    if not isinstance(value, str):
        return False
    module, _, name = value.rpartition(":")
    if value.startswith(PICKLED) or (module.endswith(".py") and name.isidentifier()):
        return True
    is_dotted = all(part.isidentifier() for part in (*module.split("."), name))
    return is_dotted and bool("." in module or importlib.util.find_spec(module))


def stored(thing: Any, workspace: Workspace) -> str:
    """Keep an object in the workspace, and give its reference."""
    code = pickled(thing)
    write_atomically(workspace.code(digest(code)), code)
    return f"{PICKLED}{digest(code)}:{getattr(thing, '__name__', type(thing).__name__)}"


def bundle(reference: str) -> tuple[bytes | None, dict[str, str]]:
    """The source that `reference` needs and no package provides; and the packages' versions."""
    module = reference.rpartition(":")[0]
    folder: Path | None
    if module.endswith(".py"):
        path = Path(module)
        if not path.is_file():
            raise InputError(f"There is no file {module}.")
        folder, wanted = path.parent, [path.stem]
    else:
        wanted = [module.partition(".")[0]]
        folder = _folder_of(wanted[0])
    sources: dict[str, str] = {}
    packages = set()
    while wanted:
        name = wanted.pop()
        paths = [*folder.glob(f"{name}.py"), *folder.glob(f"{name}/**/*.py")] if folder else []
        if name == "skewbench" or not paths:
            packages.add(name)
            continue
        for each in paths:
            if (relative := each.relative_to(folder or "").as_posix()) not in sources:
                sources[relative] = each.read_text(encoding="utf-8-sig")
                wanted += _imported(sources[relative], each)
    packed = json.dumps(sources, sort_keys=True).encode() if sources else None
    return packed, _versions_of(packages)


def _folder_of(package: str) -> Path | None:
    """Where a package that was not installed from a release is kept."""
    spec = PathFinder.find_spec(package, [str(Path.cwd())])
    if spec is None or spec.origin is None:
        with suppress(ImportError, ValueError):
            spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None or not _is_local_source(spec.origin):
        return None
    return Path(spec.origin).parents[bool(spec.submodule_search_locations)]


def _versions_of(packages: set[str]) -> dict[str, str]:
    """From the names that code imports to the distributions that provide them."""
    return versions(*sorted({each for name in packages for each in _distributions().get(name, ())}))


@cache
def _distributions() -> Any:
    return metadata.packages_distributions()


def _imported(source: str, path: Path) -> list[str]:
    try:
        nodes = list(ast.walk(ast.parse(source, str(path))))
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}.") from error
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [n.module or "" for n in nodes if isinstance(n, ast.ImportFrom) and not n.level]
    return [name.partition(".")[0] for name in names]


def pickled(estimator: Any) -> bytes:
    """The estimator, with the code of all that is not installed, which workers could not import."""
    local = [
        module
        for name, module in sys.modules.copy().items()
        if name != "__main__"
        and name.partition(".")[0] not in (*sys.stdlib_module_names, "skewbench")
        if (file := getattr(module, "__dict__", {}).get("__file__")) and _is_local_source(file)
        if module.__name__ == name and name not in cloudpickle.list_registry_pickle_by_value()
    ]
    for module in local:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(estimator)
    finally:
        for module in local:
            cloudpickle.unregister_pickle_by_value(module)


def libraries_in(pickle: bytes) -> dict[str, str]:
    """The versions of the packages that a pickle names."""
    texts = (argument for _, argument, _ in pickletools.genops(pickle) if isinstance(argument, str))
    return _versions_of({text.partition(".")[0] for text in texts})


def _is_local_source(file: str) -> bool:
    return file.endswith(".py") and set(Path(file).parts).isdisjoint(_INSTALLED)


_unpacked: dict[str, dict[str, Any]] = {}


def _import(module: str, code: bytes) -> Any:
    """Import from a private copy, in place of any other version that this process has seen."""
    key = digest(module, code)
    if key not in _unpacked:
        folder, sources = Path(tempfile.mkdtemp(prefix="skewbench-")), json.loads(code)
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        for relative, source in sources.items():
            (folder / relative).parent.mkdir(parents=True, exist_ok=True)
            (folder / relative).write_text(source, encoding="utf-8")
        tops = {Path(relative).parts[0].removesuffix(".py") for relative in sources}

        def own() -> dict[str, Any]:
            return {n: m for n, m in sys.modules.copy().items() if n.partition(".")[0] in tops}

        for name in own():
            del sys.modules[name]
        sys.path.insert(0, str(folder))
        importlib.import_module(module)
        _unpacked[key] = own()
    sys.modules.update(_unpacked[key])
    for each in _unpacked[key].values():
        # A saved model then carries the class's code, and needs no file beside it.
        cloudpickle.register_pickle_by_value(each)
    return sys.modules[module]
