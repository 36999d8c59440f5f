"""Quotes in delimited text, which decide where its cells and rows end."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from skewbench.tasks.errors import InputError

_QUOTED = '"(?:[^"]|"")*"'
_QUOTED_ON_A_LINE = '"(?:[^"\r\n]|"")*"'


def _cell(delimiter: str, may_span_lines: bool) -> str:
    """A cell whose quotes close. Only one that stays on its line may go on after them."""
    unquoted = f'(?:[^"{delimiter}\r\n][^{delimiter}\r\n]*)?'
    return f"(?:{_QUOTED_ON_A_LINE})?{unquoted}" + f"|{_QUOTED} *" * may_span_lines


def _is_made_of(cell: str, text: bytes | pa.Buffer, delimiter: str) -> bool:
    # Arrow's expressions take linear time, and are several times as fast as Python's.
    whole = f"^(?:(?:{cell})[{delimiter}\r\n])*(?:{cell})$"
    return bool(pc.match_substring_regex(pa.scalar(text, pa.large_binary()), whole).as_py())


def close_on_their_lines(text: bytes, delimiter: str) -> bool:
    return _is_made_of(_cell(delimiter, False), text, delimiter)


def with_doubled_quotes(text: bytes, delimiter: str) -> bytes:
    r"""R and Spark write a quote within a cell as \", where others double it."""
    if text.find(b"\\") < 0 or b'\\"' not in text:
        return text
    strict = f' *{_QUOTED} *|[^"{delimiter}\r\n]*'
    if _is_made_of(strict, text, delimiter):
        return text
    doubled = re.sub(rb'\\[\\"]', lambda pair: b'""' if pair[0] == b'\\"' else b"\\", text)
    return doubled if _is_made_of(strict, doubled, delimiter) else text


def refuse_open_quote(text: bytes, delimiter: str, rows_above: int) -> None:
    cell = _cell(delimiter, True)
    if _is_made_of(cell, text, delimiter):
        return
    closed = re.compile(f"(?:(?:{cell})[{delimiter}])*+(?:{cell})(?:\r\n?|\n)".encode())
    row, end = rows_above + 1, 0
    while match := closed.match(text, end):
        row, end = row + 1, match.end()
    raise InputError(f"Row {row} opens a quote and never closes it. Is it cut off?")
