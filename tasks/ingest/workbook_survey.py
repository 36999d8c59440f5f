"""A look at a zipped workbook's XML before it is read.

The reader holds a sheet as a full rectangle, with its own copy of each cell's text. So a small
file can need any amount of memory: through one far cell, or one long text that many cells share.
"""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import IO
from xml.etree import ElementTree
from xml.parsers import expat

import numpy as np

from skewbench.tasks.ingest.limits import TooLarge, check_limit, check_shape, pieces

# The start of a cell that is not empty; of one with shared text; and of a formula with no value.
_CELL = rb'<(?:\w+:)?c [^>]*?\br="(%b)%b"[^>]*+(?<!/)>'
_COLUMN, _ROW = re.compile(_CELL % (b"[A-Z]+", rb"\d+")), re.compile(_CELL % (rb"[A-Z]+\d+", b""))
_SHARED = re.compile(rb't="s"[^>]*><(?:\w+:)?v>(\d+)')
_UNCOMPUTED = re.compile(rb"</(?:\w+:)?f>(?:<(?:\w+:)?v ?/>|<v></v>)?</(?:\w+:)?c>")
_TEXT_FORMULA = re.compile(rb't="str"[^>]*><f[^<]*</f><v(?:/>|></v>)')
_SMALL_SHEET = 5_000_000
_LEAST_FILL = 0.01
type CellRange = tuple[tuple[int, int], tuple[int, int]]  # its corners' rows and columns, from 0


@dataclass
class Survey:
    rows: int = 0
    columns: int = 0
    filled: int = 0
    text_bytes: int = 0
    uncomputed: int = 0  # formulas without a stored value
    # Of ods alone, whose merged cells the reader does not give.
    merged: list[CellRange] = field(default_factory=list)

    def check(self, sheet: str) -> None:
        area = self.rows * self.columns
        if area > _SMALL_SHEET and self.filled < _LEAST_FILL * area:
            raise TooLarge(
                f"The sheet {sheet!r} reaches row {self.rows:,} and column {self.columns:,}, "
                "but is nearly empty. Delete the stray cells far from the table."
            )
        check_shape(self.rows - 1, self.columns)
        check_limit("bytes unpacked", self.text_bytes)


def survey_xlsx(archive: zipfile.ZipFile, sheets: list[str]) -> dict[str, Survey]:
    lengths = np.zeros(1, int)
    for name in archive.namelist():
        if name.lower() == "xl/sharedstrings.xml":
            lengths = np.array([*_text_lengths(archive.open(name)), 0])
    paths = _sheet_paths(archive)
    return {name: _survey_sheet(archive.open(paths[name]), lengths, name) for name in sheets}


def _text_lengths(shared: IO[bytes]) -> Iterator[int]:
    for _, element in ElementTree.iterparse(shared):
        if element.tag.endswith("}si"):
            yield sum(len(text.encode()) for text in element.itertext())
            element.clear()


def _sheet_paths(archive: zipfile.ZipFile) -> dict[str, str]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): PurePosixPath("/xl", link.attrib["Target"]) for link in links}
    return {
        sheet.attrib["name"]: str(targets[value]).lstrip("/")
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id") and value in targets
    }


def _survey_sheet(sheet: IO[bytes], lengths: np.ndarray, name: str) -> Survey:
    found, rest = Survey(), b""
    for piece in pieces(sheet):
        xml, end, rest = (rest + piece).rpartition(b"row>")
        check_limit("bytes in a row", len(rest) - len(piece))
        if not (columns := _COLUMN.findall(xml := xml + end)):
            continue
        found.filled += len(columns)
        found.columns = max(found.columns, *map(_column_number, set(columns)))
        last = _ROW.findall(xml, max(0, len(xml) - 2000)) or _ROW.findall(xml)
        found.rows = int(re.sub(rb"\D", b"", last[-1]))
        shared = np.array([*map(int, _SHARED.findall(xml))], int)
        found.text_bytes += int(lengths.take(shared, mode="clip").sum())
        if b"f>" in xml:
            found.uncomputed += len(_UNCOMPUTED.findall(xml)) - len(_TEXT_FORMULA.findall(xml))
        found.check(name)
    return found


def _column_number(letters: bytes) -> int:
    return sum(26**place * (letter - ord("@")) for place, letter in enumerate(reversed(letters)))


def survey_ods(archive: zipfile.ZipFile) -> dict[str, Survey]:
    """Here a count repeats a row or a cell, and blank ones run on to the sheet's edge."""
    surveys: dict[str, Survey] = {}
    found, name = Survey(), ""
    row = column = rows_here = cells_here = 0

    def on_start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal found, name, row, column, rows_here, cells_here
        if tag == "table:table":
            name, row = attributes.get("table:name", ""), 0
            found = surveys[name] = Survey()
        elif tag == "table:table-row":
            rows_here = int(attributes.get("table:number-rows-repeated", 1))
            row, column = row + rows_here, 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            columns_here = int(attributes.get("table:number-columns-repeated", 1))
            column, cells_here = column + columns_here, rows_here * columns_here
            if "office:value-type" in attributes:
                found.rows, found.columns = row, max(found.columns, column)
                found.filled += cells_here
                found.check(name)
                if (height := int(attributes.get("table:number-rows-spanned", 1))) > 1:
                    found.merged.append(((row - 1, column - 1), (row + height - 2, column - 1)))
            elif "table:formula" in attributes:
                found.uncomputed += cells_here

    def on_text(text: str) -> None:
        found.text_bytes += len(text) * cells_here
        check_limit("bytes unpacked", found.text_bytes)

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.CharacterDataHandler = on_start, on_text
    parser.ParseFile(archive.open("content.xml"))
    return surveys
