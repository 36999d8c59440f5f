"""Compressed files, and the files within an archive."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any

from skewbench.tasks.ingest.limits import check_limit
from skewbench.tasks.ingest.signatures import Format

COMPRESSIONS: dict[Format, Callable[[IO[bytes]], Any]] = {
    Format.GZIP: gzip.open,
    Format.BZIP2: bz2.open,
    Format.XZ: lzma.open,
}


def is_workbook(data: bytes) -> bool:
    names = set(zipfile.ZipFile(io.BytesIO(data)).namelist())
    return "xl/workbook.xml" in names or {"mimetype", "content.xml"} <= names


def open_zip(data: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_limit("bytes unpacked", sum(each.file_size for each in archive.infolist()))
    return archive


def members(data: bytes, form: Format) -> dict[str, Callable[[], Any]]:
    """How to open each file that may be a table."""
    if form is Format.ZIP:
        archive = open_zip(data)
        return {name: partial(archive.open, name) for name in archive.namelist() if _is_data(name)}
    tar = tarfile.TarFile(fileobj=io.BytesIO(data))
    files = [each for each in tar if each.isfile() and _is_data(each.name)]
    return {each.name: partial(tar.extractfile, each) for each in files}


def _is_data(name: str) -> bool:
    file = PurePosixPath(name.lower())
    is_notes = file.suffix in (".md", ".names", ".pdf") or file.stem.endswith(("readme", "-names"))
    return not (name.endswith("/") or file.name.startswith(".") or is_notes)
