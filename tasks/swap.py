"""Changing many files of a folder at one instant, and leaving its other files alone.

The system renames only one thing at a time. So each file is first replaced by a symbolic link to
its own old self, through one shared pointer. Turning that pointer changes them all, and then each
link is replaced by its new file. After a kill, a reader sees all the old files or all the new.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_DRAFT = ".publishing.draft"


def link_or_copy(source: str | Path, target: str | Path) -> None:
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def files_in(folder: Path) -> set[Path]:
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


@contextmanager
def swapping(folder: Path) -> Iterator[tuple[Path, set[Path]]]:
    """Write the new files under the path given, and add those to remove to the set."""
    stage, removed = folder / ".publishing", set[Path]()
    _settle(folder, stage)  # what a kill may have left
    (stage / "new").mkdir(parents=True)
    try:
        yield stage / "new", removed
        _swap(folder, stage, files_in(stage / "new") | removed)
    finally:
        _settle(folder, stage)


def _swap(folder: Path, stage: Path, names: set[Path]) -> None:
    for name in names:
        if (folder / name).is_file():
            link_or_copy((folder / name).resolve(), stage / "old" / name)
    try:
        _point(stage / "current", Path("old"))
    except OSError:
        return _replace_without_links(folder, stage, names)
    for name in names:
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        way = Path(os.path.relpath(stage.resolve(), path.parent.resolve()))
        _point(path, way / "current" / name)
    _point(stage / "current", Path("new"))


def _replace_without_links(folder: Path, stage: Path, names: set[Path]) -> None:
    """On a Windows share or a memory stick: a kill can leave files missing, but never mixed."""
    for name in names:
        (folder / name).unlink(missing_ok=True)
    for name in files_in(stage / "new"):
        _place(stage / "new" / name, folder / name)


def _settle(folder: Path, stage: Path) -> None:
    """Turn the links back into files, on whichever side the pointer is."""
    for name in files_in(stage / "old") | files_in(stage / "new"):
        path, source = folder / name, stage / "current" / name
        path.with_name(_DRAFT).unlink(missing_ok=True)
        if path.is_symlink() and stage.name in path.readlink().parts:
            if source.exists():
                _place(source, path)
            else:
                path.unlink()
        with suppress(OSError):
            for emptied in name.parents[:-1]:
                (folder / emptied).rmdir()
    shutil.rmtree(stage, ignore_errors=True)


def _point(path: Path, target: Path) -> None:
    (draft := path.with_name(_DRAFT)).symlink_to(target)
    draft.replace(path)


def _place(source: Path, path: Path) -> None:
    link_or_copy(source, draft := path.with_name(_DRAFT))
    draft.replace(path)
