"""Prefect takes 5 s to set up a database, so a new workspace copies one that was kept empty."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from platformdirs import user_cache_path

from skewbench.tasks.versions import installed
from skewbench.tasks.workspace import replacing, write_atomically


def _kept() -> Path:
    return user_cache_path("skewbench") / f"empty-prefect-{installed('prefect')}.db"


def copy_if_kept(database: Path) -> None:
    with suppress(OSError):
        write_atomically(database, _kept().read_bytes())


def keep(database: Path) -> None:
    """It must be new, and no flow may have used it yet."""
    with (
        suppress(OSError, sqlite3.Error),
        replacing(_kept()) as draft,
        closing(sqlite3.connect(database)) as source,
    ):
        source.execute("VACUUM INTO ?", [str(draft)])
