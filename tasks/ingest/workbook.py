"""Spreadsheets: xlsx, xls and ods."""

import io
import sys
from datetime import timedelta
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

import numpy as np
import pandas as pd
import python_calamine as calamine

from skewbench.tasks.errors import InputError, counted
from skewbench.tasks.ingest.archives import open_zip
from skewbench.tasks.ingest.choice import choose_table
from skewbench.tasks.ingest.grid import table_under
from skewbench.tasks.ingest.header import HEAD_ROWS, count_title_rows, header_rows
from skewbench.tasks.ingest.limits import check_shape
from skewbench.tasks.ingest.raw_table import Hints, RawTable
from skewbench.tasks.ingest.signatures import Format, format_of
from skewbench.tasks.ingest.workbook_survey import CellRange, Survey, survey_ods, survey_xlsx
from skewbench.tasks.values.text import as_text

_ODS_MARK = "content.xml"


def read_workbook(data: bytes, hints: Hints) -> RawTable:
    """The one visible sheet that holds a table, or else the one with the target."""
    try:
        return _read(data, hints)
    except (calamine.CalamineError, ParseError, ExpatError, KeyError) as error:
        raise InputError(f"The workbook is damaged, locked or cut off: {error}") from None


def _read(data: bytes, hints: Hints) -> RawTable:
    archive = open_zip(data) if format_of(data) is Format.ZIP else None
    is_ods = archive is not None and _ODS_MARK in archive.namelist()
    surveys = survey_ods(archive) if archive and is_ods else {}
    book = calamine.load_workbook(io.BytesIO(data))
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == calamine.SheetTypeEnum.WorkSheet
        if sheet.visible == calamine.SheetVisibleEnum.Visible
    ]
    if archive and not is_ods:
        surveys = survey_xlsx(archive, names)
    sheets = {name: book.get_sheet_by_name(name, load_merged_cells=not is_ods) for name in names}

    def read_sheet(name: str) -> RawTable:
        sheet, survey = sheets[name], surveys.get(name, Survey())
        table = _table(sheet, survey.merged if is_ods else sheet.merged_cell_ranges or [], hints)
        if uncomputed := survey.uncomputed:
            table.note(
                "formulas",
                f"Read as blank: {counted(uncomputed, 'formula')} with no stored value. "
                "Open the workbook in a spreadsheet program and save it, to compute them.",
            )
        return table

    return choose_table(
        [name for name in names if sheets[name].height], read_sheet, hints, "workbook"
    )


def _table(sheet: calamine.CalamineSheet, merged: list[CellRange], hints: Hints) -> RawTable:
    check_shape(sheet.height - 1, sheet.width)
    top, left = sheet.start or (0, 0)
    cells = _cells(sheet)
    head = pd.DataFrame(cells[:HEAD_ROWS]).apply(as_text).fillna("")
    n_titles = count_title_rows(rows := head.to_numpy().tolist(), hints)
    if n_titles == len(head):
        raise InputError("It is empty.")
    header = header_rows(head.iloc[n_titles:], hints)
    n_above = n_titles + len(header)
    for (first, column), (last, _) in merged:
        if first - top >= n_above and 0 <= column - left < cells.shape[1]:
            covered = cells[first - top : last - top + 1, column - left]
            covered[1:] = covered[:1]
    body = pd.DataFrame(cells[n_above:], pd.RangeIndex(n_above, len(cells)) + top + 1, dtype=object)
    table = table_under(rows[:n_titles], header, body, hints)
    table.frame, table.decimal = table.frame.apply(_narrowed), "."
    return table


def _cells(sheet: calamine.CalamineSheet) -> np.ndarray:
    """From the first filled row and column on. Equal texts are held once."""
    cells = np.empty((sheet.height, sheet.width), object)
    skipped = (sheet.start or (0, 0))[0]
    for number, row in enumerate(sheet.iter_rows(empty_as_none=True), -skipped):
        if number >= 0:
            cells[number] = [sys.intern(cell) if type(cell) is str else cell for cell in row]
    return cells


def _narrowed(column: pd.Series) -> pd.Series:
    """Numbers stay numbers, so that no decimal mark is ever applied to them."""
    held = pd.api.types.infer_dtype(column)
    if held in ("floating", "integer", "mixed-integer-float"):
        return column.astype(float)
    if held in ("date", "datetime"):
        return pd.to_datetime(column)
    if any(isinstance(cell, timedelta) for cell in column.iloc[:HEAD_ROWS]):
        return column.map(lambda cell: pd.Timedelta(cell) if isinstance(cell, timedelta) else cell)
    return column
