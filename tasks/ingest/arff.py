"""ARFF, and KEEL's dialect of it. No library reads both, with dates and sparse rows."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from skewbench.tasks.errors import InputError, counted, unknown
from skewbench.tasks.ingest.limits import check_limit, check_shape
from skewbench.tasks.ingest.raw_table import RawTable, column_names, ragged
from skewbench.tasks.records.dataset import Kind
from skewbench.tasks.values.names import find_column
from skewbench.tasks.values.text import MISSING, column_name

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_CELL = re.compile(rf"[ \t]*((?:\d+[ \t]+)?(?:{_QUOTED})|[^,%]*)[ \t]*(,|%.*|$)")
_SPACED_CELL = re.compile(rf"{_QUOTED}|%.*|[^\s%]+")
# Only in quotes is a question mark a value. Cells keep this spelling until their column is known.
_QUESTION_MARK = "'?'"
_ATTRIBUTE = re.compile(rf"({_QUOTED}|[^\s{{]+)\s*(.*)")
_NOMINAL = re.compile(rf"\{{((?:{_QUOTED}|[^}}])*+)\}}")
_WEIGHT = re.compile(r",\s*\{\s*([^{}\s]+)\s*\}\s*(?:%[^'\"]*)?$")
_IS_ARFF = re.compile(rb"(?:\s|%[^\r\n]*+)*+@(?:relation|attribute)\b", re.IGNORECASE)
_JAVA_FIELD = re.compile(r"'([^']*)'|([A-Za-z])\2*")
# By the whole run of a letter, or else by the letter.
_JAVA_DATE = {"yy": "%y", "MMMM": "%B", "MMM": "%b", "EEEE": "%A", "y": "%Y", "M": "%m", "d": "%d"}
_JAVA_DATE |= {"H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "E": "%a"}
_JAVA_DATE |= {"D": "%j", "Z": "%z", "X": "%z", "z": "%Z"}
Lines = Iterator[tuple[int, str]]


class _Attribute(NamedTuple):
    name: str
    kind: Kind | None  # None for strings, which may be categories or prose
    zero: str = "0"  # what a sparse row means by leaving it out
    date_format: str = ""
    literal: tuple[str, ...] = ()  # declared values that would otherwise mean "missing"


def is_arff(text: bytes) -> bool:
    return _IS_ARFF.match(text) is not None


def read_arff(text: str) -> RawTable:
    numbered = enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1)
    lines = ((number, line) for number, line in numbered if line and line[0] != "%")
    attributes, roles = _header(lines)
    names = column_names([attribute.name for attribute in attributes])
    body = list(lines)
    check_shape(len(body), len(names))
    rows = [_row(number, line, attributes, number == body[-1][0]) for number, line in body]
    frame = pd.DataFrame(rows, [number for number, _ in body], names, dtype="str")
    declared, has_question_marks = dict(zip(names, attributes, strict=True)), "?" in text
    for name, attribute in declared.items():
        if attribute.kind is Kind.CATEGORICAL:
            frame[name] = frame[name].str.strip()
        if has_question_marks:
            frame[name] = _with_gaps(frame[name], "?" in attribute.literal)
        if attribute.date_format:
            frame[name] = _dates(frame[name], attribute.date_format)
    kinds = {name: each.kind for name, each in declared.items() if each.kind}
    literal = {name: list(each.literal) for name, each in declared.items() if each.literal}
    target = _output(roles, names)
    unused = _unused(roles, names, target or names[-1])
    table = RawTable(frame, kinds, target, True, unused, decimal=".", literal=literal)
    if weighted := sum("}" in line and bool(_WEIGHT.search(line)) for _, line in body):
        message = f"It gives weights to {counted(weighted, 'row')}, but every row counts once."
        table.note("weights", message)
    return table


def _with_gaps(cells: pd.Series, is_value: bool) -> pd.Series:
    if is_value:
        cells = cells.mask(cells == "?")
    return cells.mask(cells == _QUESTION_MARK, "?")


def _unused(roles: dict[str, list[str]], names: list[str], target: str) -> list[str]:
    inputs = roles.get("input", [])
    listed = inputs if inputs and set(inputs) <= set(names) else names
    used = {*listed} - {*roles.get("ignore", ())} | {target}
    return [name for name in names if name not in used]


def _header(lines: Lines) -> tuple[list[_Attribute], dict[str, list[str]]]:
    attributes: list[_Attribute] = []
    roles: dict[str, list[str]] = {}
    for number, line in lines:
        word, rest = [*line.split(None, 1), ""][:2]
        word = word.lower()
        if word == "@data" and attributes:
            return attributes, roles
        if word == "@attribute":
            attributes.append(_attribute(number, rest))
            check_limit("columns", len(attributes))
        elif word in ("@input", "@inputs", "@output", "@outputs", "@ignore"):
            roles[word.strip("@s")] = [column_name(_unquoted(c)) for c in _cells(rest) if c]
        elif word != "@relation":
            raise InputError(f"Line {number} should declare an @attribute: {line[:60]!r}.")
    raise InputError("It has no @data line. The file seems to be cut off.")


def _attribute(number: int, declaration: str) -> _Attribute:
    parts = _ATTRIBUTE.match(declaration)
    name, kind = (_unquoted(parts[1]), parts[2]) if parts else ("", "")
    if nominal := _NOMINAL.match(kind):
        cells = _cells(nominal[1])
        # Some files list their mark for a gap, unquoted, among the values.
        values = [_unquoted(cell) for cell in cells if cell not in ("?", "<null>")]
        literal = tuple(value for value in values if value and value in MISSING)
        return _Attribute(name, Kind.CATEGORICAL, _value(cells[0]), literal=literal)
    if kind.lower().startswith(("numeric", "real", "integer")):
        return _Attribute(name, Kind.NUMERIC)
    if kind.lower().startswith("date"):
        return _Attribute(name, Kind.DATE, "", _unquoted(_cells(kind[4:])[0]))
    if kind.lower().startswith("string"):
        return _Attribute(name, None, "")
    raise InputError(
        f"Line {number} gives {name!r} the type {kind[:40]!r}, which is not supported."
    )


def _output(roles: dict[str, list[str]], names: list[str]) -> str | None:
    if len(roles.get("output", ())) != 1:
        return None
    (output,) = roles["output"]
    if (name := find_column(output, names)) is None:
        raise unknown("@outputs attribute", output, names)
    return name


def _row(number: int, line: str, attributes: list[_Attribute], is_last: bool) -> list[str]:
    if line[0] == "{":
        return _sparse_row(number, line, attributes)
    if "'" in line or '"' in line or "%" in line:
        cells = _cells(line)
        if len(cells) != len(attributes) and "," not in re.sub(f"{_QUOTED}|%.*", "", line):
            cells = [cell for cell in _SPACED_CELL.findall(line) if cell[0] != "%"]
        cells = [_value(cell) for cell in cells]
    else:
        cells = line.split(",") if "," in line else line.split()
    # Weka allows a row's weight, or nothing, after a last comma.
    if len(cells) == len(attributes) + 1 and cells[-1].strip()[:1] in "{":
        cells.pop()
    if len(cells) != len(attributes):
        raise ragged(number, len(cells), len(attributes), is_last)
    return cells


def _sparse_row(number: int, line: str, attributes: list[_Attribute]) -> list[str]:
    cells = [attribute.zero for attribute in attributes]
    braced = _NOMINAL.match(line)
    if braced is None:
        raise InputError(f"Row {number} has no closing brace. The file seems to be cut off.")
    for entry in filter(None, _cells(braced[1])):
        place, value = [*entry.split(None, 1), ""][:2]
        if not (place.isdecimal() and int(place) < len(cells) and value):
            raise InputError(f"Row {number} has the entry {entry[:40]!r}, which fits no attribute.")
        cells[int(place)] = _value(value)
    return cells


def _cells(line: str) -> list[str]:
    cells = []
    for match in _CELL.finditer(line):
        cells.append(match[1].strip())
        if match[2] != ",":
            break
    return cells


def _value(cell: str) -> str:
    return _QUESTION_MARK if cell in ("'?'", '"?"') else _unquoted(cell)


def _unquoted(cell: str) -> str:
    if len(cell) < 2 or cell[0] != cell[-1] or cell[0] not in "'\"":
        return cell
    return re.sub(r"\\(.)", lambda m: " " if m[1] in "nrt" else m[1], cell[1:-1])


def _strptime_field(field: re.Match[str]) -> str:
    if field[2] is None:
        return field[1] or "'"
    return _JAVA_DATE.get(field[0]) or _JAVA_DATE.get(field[2], field[0])


def _dates(cells: pd.Series, java_format: str) -> pd.Series:
    pattern = _JAVA_FIELD.sub(_strptime_field, java_format.replace("%", "%%"))
    text = cells.str.strip().replace("?", None)
    dates = pd.to_datetime(text, format=pattern, errors="coerce", utc=True)
    if len(bad := text[dates.isna() & text.notna()]):
        raise InputError(f"In row {bad.index[0]}, {bad.iloc[0]!r} is not a date as {java_format}.")
    return dates
