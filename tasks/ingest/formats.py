"""Reading a file of any supported format, which its content tells, whatever it is called."""

import codecs
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import charset_normalizer
import pyarrow as pa

from skewbench.tasks.errors import InputError
from skewbench.tasks.ingest import archives, columnar
from skewbench.tasks.ingest.arff import is_arff, read_arff
from skewbench.tasks.ingest.choice import choose_table
from skewbench.tasks.ingest.delimited import read_delimited
from skewbench.tasks.ingest.json_lines import is_json, read_json
from skewbench.tasks.ingest.libsvm import is_libsvm, read_libsvm
from skewbench.tasks.ingest.limits import check_limit, count_lines, pieces
from skewbench.tasks.ingest.raw_table import Hints, RawTable
from skewbench.tasks.ingest.signatures import SIGNATURE_BYTES, Format, format_of
from skewbench.tasks.ingest.statistical import read_statistical
from skewbench.tasks.ingest.workbook import read_workbook
from skewbench.tasks.records.dataset import ReadingRules

_UNICODE = ["utf_8", "utf_16", "utf_32"]
_WESTERN = "cp1252"
_OTHERS = ["utf_16_le", "utf_16_be", _WESTERN, "cp1251", "gbk", "cp932"]
_MOST_WRAPPINGS = 3
# More than this is held only once it has been found to be within the limits.
_HELD_UNMEASURED = 200_000_000
_DAMAGE = OSError, EOFError, ValueError, RuntimeError, pa.ArrowException
_DAMAGED_ARCHIVE = zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError


def read_bytes(path: Path) -> bytes:
    try:
        check_limit("bytes unpacked", size := path.stat().st_size)
        with path.open("rb") as file, _damage_explained():
            return _measured(file) if size > _HELD_UNMEASURED else file.read()
    except OSError as error:
        raise InputError(f"It cannot be read: {error.strerror}.") from error


def read_table(
    data: bytes,
    expected: Sequence[str],
    encoding: str | None = None,
    trained: ReadingRules | None = None,
) -> RawTable:
    """`expected` are names that, if found, mark the header. `trained` is for a model's new rows."""
    return _read(data, Hints(expected, encoding, trained), depth=0)


def _read(data: bytes, hints: Hints, depth: int) -> RawTable:
    if (form := format_of(data)) is Format.TEXT:
        return _read_text(data, hints)
    if depth > _MOST_WRAPPINGS:
        raise InputError("It is packed too many times over.")
    with _damage_explained():
        if form in archives.COMPRESSIONS:
            unpacked = _held(archives.COMPRESSIONS[form](io.BytesIO(data)))
        elif form is Format.PARQUET:
            return columnar.read_parquet(data)
        elif form is Format.FEATHER:
            return columnar.read_feather(data)
        elif form is Format.XLS or (form is Format.ZIP and archives.is_workbook(data)):
            return read_workbook(data, hints)
        elif form in (Format.ZIP, Format.TAR):
            members = archives.members(data, form)
            return choose_table(
                members, lambda name: _read_member(members[name](), hints, depth), hints, "archive"
            )
        else:
            return read_statistical(data, form, hints)
    return _read(unpacked, hints, depth + 1)


def _read_member(stream: IO[bytes], hints: Hints, depth: int) -> RawTable:
    return _read(_held(stream), hints, depth + 1)


@contextmanager
def _damage_explained() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (*_DAMAGE, *_DAMAGED_ARCHIVE) as error:
        raise InputError(f"It is damaged, locked or cut off: {error}") from error


def _held(stream: IO[bytes]) -> bytes:
    data = stream.read(_HELD_UNMEASURED + 1)
    check_limit("bytes unpacked", len(data))
    if len(data) <= _HELD_UNMEASURED:
        return data
    del data
    return _measured(stream)


def _measured(stream: IO[bytes]) -> bytes:
    _measure(stream, depth=0)
    stream.seek(0)
    return stream.read()


def _measure(stream: IO[bytes], depth: int) -> None:
    """Check the limits as far as can be done without holding the content."""
    stream.seek(0)
    form = format_of(stream.read(SIGNATURE_BYTES))
    stream.seek(0)
    if form is Format.TEXT:
        count_lines(stream)
        return
    for _ in pieces(stream):
        pass
    stream.seek(0)
    if form is Format.PARQUET:
        columnar.check_parquet_shape(stream)
    elif form in archives.COMPRESSIONS and depth < _MOST_WRAPPINGS:
        _measure(archives.COMPRESSIONS[form](stream), depth + 1)


def _read_text(data: bytes, hints: Hints) -> RawTable:
    text, encoding = _as_utf8(data, hints)
    n_line_ends = count_lines(io.BytesIO(text))
    if is_arff(text):
        table = read_arff(text.decode())
    elif is_json(text):
        table = read_json(text, hints)
    elif is_libsvm(text, hints):
        table = read_libsvm(text, hints)
    else:
        table = read_delimited(text, n_line_ends, hints)
    if not encoding.startswith(("utf", "ascii")):
        table.encoding = encoding
        if not hints.encoding:
            table.note(
                "encoding", f"The text was read as {encoding}. If it is not, give --encoding."
            )
    return table


def _as_utf8(data: bytes, hints: Hints) -> tuple[bytes, str]:
    if encoding := hints.encoding:
        try:
            text, encoding = data.decode(encoding).encode(), codecs.lookup(encoding).name
        except (LookupError, UnicodeError) as error:
            raise InputError(f"It cannot be read with --encoding {encoding}: {error}.") from None
    else:
        kept = hints.trained and hints.trained.encoding
        candidates = _UNICODE + ([kept] if kept else _OTHERS)
        matches = charset_normalizer.from_bytes(
            data, cp_isolation=candidates, threshold=20, preemptive_behaviour=False
        )
        best = min(matches, key=_unlikeliness, default=None)
        names = best.could_be_from_charset if best else [""]
        encoding = next((name for name in ("utf_8", _WESTERN) if name in names), names[0])
        text = data if encoding == "utf_8" else str(best).encode()
    if not encoding or b"\0" in text:
        raise InputError("It is not a table, or its text needs --encoding to be read.")
    return text.removeprefix(codecs.BOM_UTF8), encoding


def _unlikeliness(match: charset_normalizer.CharsetMatch) -> tuple[bool, float, bool]:
    """The library can put Shift JIS above well-formed UTF-8, and leaves ties such as 20°C open."""
    names = match.could_be_from_charset
    return "utf_8" not in names, round(match.chaos, 2), _WESTERN not in names
