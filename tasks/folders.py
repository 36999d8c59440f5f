"""The folders that a run reads from and writes to, when none is named."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from skewbench.tasks.errors import InputError
from skewbench.tasks.records.base import digest

_WRITTEN = re.compile(
    r"(unranked_)?scores\.csv|(comparison|summary)\.json|tables/[^/]+\.csv|predictions/[^/]+\.parquet",
    re.IGNORECASE,
)


def file_name(name: str) -> str:
    """A name that stays inside its folder, and differs whenever `name` does."""
    plain = re.sub(r"[^\w .()+,-]|^\.", "_", name)[:100]
    return name if plain == name else f"{plain}-{digest(name)[:6]}"


def data_folder(given: Path | None) -> Path | None:
    folder = given or os.environ.get("SKEWBENCH_DATA_DIR")
    if folder and not Path(folder).is_dir():
        raise InputError(f"The data folder {folder} does not exist.")
    return Path(folder) if folder else None


def default_out(study_name: str) -> Path:
    return Path("results") / file_name(study_name)


def out_folder(study_name: str, given: Path | None, inputs: Iterable[Path] = ()) -> Path:
    """Checked now, so that hours of work do not end at a folder that cannot be written."""
    folder = given or default_out(study_name)
    nearest = next(each for each in [folder, *folder.resolve().parents] if each.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"Cannot write to {folder}: {nearest} is not a writable folder.")
    for path in inputs:
        if _WRITTEN.fullmatch(os.path.relpath(path.resolve(), folder.resolve())):
            raise InputError(f"The results could overwrite {path}. Give another --out.")
    return folder
