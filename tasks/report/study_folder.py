"""A folder from which someone else can repeat a study."""

import hashlib
import json
import platform
import shutil
import tempfile
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skewbench.tasks.errors import InputError
from skewbench.tasks.fold_files import fold_files
from skewbench.tasks.folders import data_folder, file_name
from skewbench.tasks.ingest.catalogue import look_up
from skewbench.tasks.ingest.sources import fetch
from skewbench.tasks.methods.own_code import bundle, is_reference
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.training import Splits
from skewbench.tasks.report.escaping import write_csv
from skewbench.tasks.split.splits import Split, load_labels
from skewbench.tasks.study import FILES, DatasetSpec, map_leaves, public_url
from skewbench.tasks.study_file import as_toml, load_study, study_path, written_fields
from skewbench.tasks.train.plan import Plan, make_plan
from skewbench.tasks.variants import has_variants
from skewbench.tasks.versions import with_requirements
from skewbench.tasks.workspace import Workspace, write_atomically

_CHECKSUMS = "checksums.sha256"
_README = """\
# Repeating this study

It was exported with Python {python}. If pip does not find skewbench, add the path of its
source or wheel to the first command.

    pip install -r requirements.txt
    sha256sum -c checksums.sha256
    skewbench run study.toml

The scores go to `results/`, as `scores.csv`. The run executes any Python files in `code/`.

| File | Content |
|---|---|
| `study.toml` | The study. Its paths are relative to this folder. |
| `data/` | Its own data files. Put any that `sha256sum` misses where it looks for them. |
| `datasets.csv` | Each data set's size and origin, and the SHA-256 of its first file. |
| `splits/` | Each row's part in each split, for other tools. The run draws the same splits. |
"""


def export_study(
    source: str, out: Path, workspace: Workspace, data_dir: Path | None, with_data: bool
) -> Plan:
    """Nothing is trained. Without `with_data`, the user's own files appear as checksums alone."""
    _check_replaceable(out)
    if study_path(source).resolve().is_relative_to(out.resolve()):
        raise InputError(f"{out} holds the study itself. Give another --out.")
    plan = make_plan(load_study(source), workspace, data_dir)
    with tempfile.TemporaryDirectory() as scratch:
        folder = _Folder(Path(scratch) / "out", study_path(source).resolve().parent, workspace)
        folder.write("study.toml", as_toml(folder.portable(written_fields(study_path(source)))))
        libraries = {*folder.libraries, *(name for work in plan.work for name in work.libraries)}
        pinned = with_requirements("skewbench", *libraries)
        folder.write("requirements.txt", "".join(f"{n}=={v}\n" for n, v in pinned.items()))
        folder.write("README.md", _README.format(python=platform.python_version()))
        write_csv(_sources(plan, workspace, data_dir), folder.root / "datasets.csv")
        for dataset in plan.datasets:
            table = _split_table(dataset, plan.splits[dataset.name], workspace)
            folder.write(f"splits/{file_name(dataset.name)}.csv", write_csv(table, None) or "")
        folder.write(_CHECKSUMS, "".join(_checksums(folder.root)))
        if not with_data:
            shutil.rmtree(folder.root / "data", ignore_errors=True)
        for earlier in filter(Path.is_file, [*out.rglob("*")]):
            earlier.unlink()
        shutil.copytree(folder.root, out, dirs_exist_ok=True)
    return plan


@dataclass
class _Folder:
    root: Path
    home: Path  # of the study file
    workspace: Workspace
    libraries: set[str] = field(default_factory=set)

    def write(self, name: str, text: str) -> None:
        write_atomically(self.root / name, text.encode())

    def portable(self, fields: dict[str, Any]) -> dict[str, Any]:
        """The study's fields, with all that they name copied here, and every name as it was."""
        fields = fields | {"datasets": [*map(self._data_set, fields["datasets"])]}
        if "methods" in fields:
            fields["methods"] = [*map(self._method, fields["methods"])]
        return fields | {
            key: self._code(fields[key]) for key in {"metric", "own_metric"} & {*fields}
        }

    def _data_set(self, entry: Any) -> Any:
        single = entry | {"label_noise": 0} if isinstance(entry, dict) else entry
        spec = DatasetSpec.model_validate(single)
        places = {key: self._data(path) for key in FILES if (path := getattr(spec, key))}
        if spec.url and spec.url != public_url(spec.url):  # its password or signature stays here
            data = fetch(spec, None, self.workspace, None).data
            name = file_name(spec.title)
            places["path"] = f"{self._place('data', {name: data})}/{name}"
            entry = {key: each for key, each in entry.items() if key not in ("url", "sha256")}
        named = {"name": spec.title} | places
        return (entry if isinstance(entry, dict) else {}) | named if places else entry

    def _data(self, path: Path) -> str:
        path = (self.home / path.expanduser()).absolute()
        if not path.is_dir():
            return f"{self._place('data', {path.name: path.read_bytes()})}/{path.name}"
        name = path.resolve().name
        files = {f"{name}/{each.name}": each.read_bytes() for each in fold_files(path)}
        return f"{self._place('data', files)}/{name}"

    def _method(self, entry: Any) -> Any:
        given = {"method": entry} if isinstance(entry, str) else entry
        given = {"method": given.get("name")} | given
        moved = given | {k: map_leaves(self._code, v) for k, v in given.items() if k != "name"}
        if moved == given:
            return entry
        # An entry that stands alone is called by its reference, which has just changed.
        return moved if has_variants(given) else {"name": given["method"]} | moved

    def _code(self, value: Any) -> Any:
        if not is_reference(value):
            return value
        module, _, name = value.rpartition(":")
        is_file = module.endswith(".py")
        packed, libraries = bundle(str(self.home / value) if is_file else value)
        self.libraries |= set(libraries)
        if packed is None:  # an installed package has it
            return value
        sources = json.loads(packed)
        file = Path(module).name if is_file else f"{module}.py"
        if file not in sources:  # a package, which a study finds only in the working folder
            file = f"{module.replace('.', '_')}_{name}.py"
            sources[file] = f"from {module} import {name}\n"
        files = {relative: text.encode() for relative, text in sources.items()}
        return f"{self._place('code', files)}/{file}:{name}"

    def _place(self, top: str, files: dict[str, bytes]) -> str:
        """Write them under `top`; or below it, if that would replace other files."""
        for place in (f"{top}/{number}" if number > 1 else top for number in count(1)):
            paths = {self.root / place / name: data for name, data in files.items()}
            if all(not path.exists() or path.read_bytes() == data for path, data in paths.items()):
                break
        for path, data in paths.items():
            write_atomically(path, data)
        return place


def _sources(plan: Plan, workspace: Workspace, data_dir: Path | None) -> pd.DataFrame:
    rows = []
    for spec, dataset in zip(plan.study.datasets, plan.datasets, strict=True):
        entry = look_up(spec.catalogue, plan.study.suite) if spec.catalogue else None
        data = fetch(spec, entry, workspace, data_folder(data_dir)).data
        origin = "data/" if spec.path or spec.keel else dataset.origin
        rows.append([dataset.name, dataset.rows, origin, hashlib.sha256(data).hexdigest()])
    return pd.DataFrame(rows, columns=["dataset", "rows", "origin", "sha256"])


def _split_table(dataset: Dataset, splits: Splits, workspace: Workspace) -> pd.DataFrame:
    """The rows that have a label, in their file's order."""
    classes, labels = np.array([*dataset.classes], object), load_labels(dataset, workspace)
    columns = {"row": np.arange(dataset.rows) + 1, "label": classes[labels]}
    for number, digest in enumerate(splits.digests):
        split = Split.from_bytes(workspace.split(digest).read_bytes())
        parts = np.full(dataset.rows, "", object)
        parts[split.train], parts[split.test] = "train", "test"
        if split.labels is not None:
            is_flipped = split.labels != labels
            parts[is_flipped] = "train as " + classes[split.labels[is_flipped]]
        columns[f"split {number}"] = parts
    return pd.DataFrame(columns)


def _checksums(folder: Path) -> list[str]:
    """Lines as `sha256sum` writes them."""
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return [
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to(folder).as_posix()}\n"
        for path in files
        if path != folder / _CHECKSUMS
    ]


def _check_replaceable(out: Path) -> None:
    """It must be new, empty, or an export that nobody has changed or added to."""
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return
    listed = out / _CHECKSUMS
    if listed.is_file() and {*_checksums(out)} <= {*listed.read_text("utf-8").splitlines(True)}:
        return
    raise InputError(f"{out} holds files that an export did not write. Give another --out.")
