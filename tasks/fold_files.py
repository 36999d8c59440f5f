"""The names of KEEL's partitions: glass1-5-2tra.dat trains fold 2 of 5, and -2tst.dat tests it."""

import re
from pathlib import Path

from skewbench.tasks.errors import InputError, listing

_NAME = re.compile(r"(?P<stem>.+-(?P<folds>\d{1,3})(dobscv)?)-\d+(tra|tst)\.dat")


def partition_of(file: Path) -> str | None:
    """What the names of all the folds' files begin with, if this is one of them."""
    return match["stem"] if (match := _NAME.fullmatch(file.name)) else None


def holds_folds(folder: Path) -> bool:
    return any(map(partition_of, folder.glob("*.dat")))


def fold_files(folder: Path) -> list[Path]:
    """The first fold's training file and its test file, then the second's, and so on."""
    matches = filter(None, (_NAME.fullmatch(path.name) for path in sorted(folder.glob("*.dat"))))
    partitions = {match["stem"]: int(match["folds"]) for match in matches}
    if not partitions:
        raise InputError(f"{folder} is not a folder with files such as name-5-1tra.dat.")
    if len(partitions) > 1:
        raise InputError(f"{folder} holds the folds of {listing(partitions)}; give each a folder.")
    ((stem, count),) = partitions.items()
    files = [
        folder / f"{stem}-{fold + 1}{part}.dat" for fold in range(count) for part in ("tra", "tst")
    ]
    if missing := [file.name for file in files if not file.is_file()]:
        raise InputError(f"{folder} lacks {listing(missing)}.")
    return files
