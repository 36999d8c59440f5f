"""Faults of the workspace's storage, which surface as nearly any error, and their remedies."""

import errno
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from skewbench.tasks.errors import InputError

_LEAST_FREE_BYTES = 5_000_000


def check_room(folder: Path, error: BaseException | None = None) -> None:
    """A failed write may have freed its own draft, so its error counts as well."""
    is_full = shutil.disk_usage(folder).free < _LEAST_FREE_BYTES
    if is_full or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
        disk = f"the disk of {folder}" if is_full else f"the disk of {folder} or of the results"
        raise OSError(
            f"No space left on {disk}. Free some, as `skewbench prune` does, and run again"
        ) from error


def check_database(file: Path, remedy: str, *, whole: bool) -> None:
    """Reading the whole of it takes time, so that is for after an error."""
    if not file.exists():
        return
    try:
        with closing(sqlite3.connect(file)) as database:
            query = "PRAGMA quick_check(1)" if whole else "SELECT 'ok', count(*) FROM sqlite_master"
            is_sound = database.execute(query).fetchone()[0] == "ok"
    except sqlite3.DatabaseError as error:
        is_sound = isinstance(error, sqlite3.OperationalError)  # busy or unwritable, no more
    if not is_sound:
        raise InputError(f"{file} is damaged. {remedy}") from None


def begin_setting_up(database: Path) -> None:
    """Neither Prefect nor MLflow can finish a new database that a kill has left half made."""
    mark = _mark_of(database)
    if mark.exists():
        for file in (f"{database}{ending}" for ending in ("-journal", "-wal", "-shm", "")):
            Path(file).unlink(missing_ok=True)
    if not database.exists():
        mark.touch()


def end_setting_up(database: Path) -> None:
    """Before anything is recorded in it."""
    _mark_of(database).unlink(missing_ok=True)


def _mark_of(database: Path) -> Path:
    return database.with_suffix(".half-made")
