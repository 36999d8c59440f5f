"""The largest input that is accepted."""

import re
import statistics
from collections.abc import Iterator
from functools import partial
from typing import IO

import numpy as np

from skewbench.tasks.errors import InputError

LIMITS = {
    "bytes unpacked": 2_000_000_000,
    "bytes in a row": 8_000_000,
    "rows": 5_000_000,
    "columns": 10_000,
    "cells": 250_000_000,
    "classes": 100,
}
_PIECE, _HEAD = 1 << 20, 1 << 17
_QUOTE, _LINE_FEED, _RETURN = b'"\n\r'


class TooLarge(InputError):
    """Input past a limit."""


def check_limit(what: str, count: int) -> None:
    if count > LIMITS[what]:
        raise TooLarge(f"It has more than the limit of {LIMITS[what]:,} {what}.")


def check_shape(rows: int, columns: int) -> None:
    check_limit("rows", rows)
    check_limit("columns", columns)
    check_limit("cells", rows * columns)


def most_rows(width: int) -> int:
    return min(LIMITS["rows"], LIMITS["cells"] // max(width, 1))


def pieces(stream: IO[bytes]) -> Iterator[bytes]:
    """A stream a little at a time, up to the limit on its size."""
    size = 0
    for piece in iter(partial(stream.read, _PIECE), b""):
        check_limit("bytes unpacked", size := size + len(piece))
        yield piece


def count_lines(stream: IO[bytes], heeds_quotes: bool = False) -> int:
    """Count the lines of text without holding them, and stop as soon as a limit is passed."""
    n_lines = n_within_cells = unbroken = width = 0
    has_quotes, is_quoted, ending = False, False, _LINE_FEED
    for piece in pieces(stream):
        if not width:
            width = _usual_width(piece[:_HEAD])
            ending = _RETURN if _RETURN in piece and _LINE_FEED not in piece else _LINE_FEED
        codes = np.frombuffer(piece, np.uint8)
        is_end = codes == ending
        n_lines += (n_ends := int(np.count_nonzero(is_end)))
        has_quotes |= _QUOTE in piece
        if heeds_quotes:
            is_within = np.bitwise_xor.accumulate(codes == _QUOTE) ^ is_quoted
            n_within_cells += int(np.count_nonzero(is_end & is_within))
            is_quoted = bool(is_within[-1])
        elif has_quotes and n_lines > most_rows(width):
            # Cells may hold some of the line ends, which takes longer to tell.
            stream.seek(0)
            return count_lines(stream, heeds_quotes=True)
        check_limit("bytes in a row", unbroken := 0 if n_ends else unbroken + len(piece))
        check_shape(n_lines - n_within_cells - 1, width)
    return n_lines


def _usual_width(text: bytes) -> int:
    """About how many cells a row has, by its commonest delimiter."""
    lines = re.sub(rb'"[^"]*"', b"x", text).splitlines()[:100] or [b""]
    gaps = [statistics.median_low(line.count(mark) for line in lines) for mark in b",;\t|"]
    return 1 + (max(gaps) or statistics.median_low(len(line.split()[1:]) for line in lines))
