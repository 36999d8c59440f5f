"""Workbooks, columnar and statistical files, archives, and files that unpack to too much."""

import datetime as dt
import gzip
import io
import json
import subprocess
import sys
import tarfile
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlwt
from sklearn.datasets import dump_svmlight_file

from files import binary, numbered, said, typed, zipped
from skewbench.tasks.errors import InputError

SMALL = pd.DataFrame({"x": [0.0, 1.5, np.nan, 4], "town": ["Köln", "b", "b", "c"], "y": [*"pqpq"]})


def workbook(rows, change=lambda book, sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book, book.active)
    return binary(book.save)


def as_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("claims")
    for number, row in enumerate([list(SMALL), *SMALL.fillna({"x": np.inf}).to_numpy()], 2):
        for place, cell in enumerate(row, 1):
            sheet.write(number, place, None if cell == np.inf else cell)
    book.save(path)


def as_tar(path):
    SMALL.to_csv(inner := path.with_name("claims.csv"), index=False)
    with tarfile.open(path, "w:bz2") as archive:
        archive.add(inner, "data/claims.csv")


WRITERS = {
    "xls": as_xls,
    "tar": as_tar,
    "stata 114": lambda path: SMALL.to_stata(path, write_index=False, version=114),
    "stata 118": lambda path: SMALL.astype({"y": "category"}).to_stata(
        path, write_index=False, version=118
    ),
    "sas 5": lambda path: pyreadstat.write_xport(SMALL, path, file_format_version=5),
    "sas 8": lambda path: pyreadstat.write_xport(SMALL, path),
}


@pytest.mark.parametrize("way", WRITERS)
def test_other_formats_give_the_same_values(way, tmp_path):
    WRITERS[way](path := tmp_path / "table")
    table = typed(path.read_bytes())
    found = table.frame.assign(y=table.labels).astype(SMALL.dtypes).reset_index(drop=True)
    pd.testing.assert_frame_equal(found, SMALL, check_exact=True)


@pytest.mark.parametrize("zero_based", [True, False])
def test_libsvm_names_columns_by_its_own_indices(zero_based):
    X, y = np.array([[0, 0, 0], [1.5, 0, 2], [0, 3, 0], [4, 0, 0]]), [1, -1, 1, -1]
    table = typed(
        binary(lambda to: dump_svmlight_file(X, y, to, zero_based=zero_based, comment="c"))
    )
    np.testing.assert_array_equal(table.frame, X)
    assert table.frame.columns[0] == f"feature_{1 - zero_based}"
    assert table.classes == {"-1": 2, "1": 2}
    with pytest.raises(InputError, match="limit of 10,000 columns"):
        typed("1 1:2 900000000:1\n0 1:3\n")


def test_json_keeps_long_ids_and_names_a_nested_column():
    rows = [{"id": 2**60 + n, "x": n, "tags": [n], "y": n % 2} for n in range(3)] + [{"y": 1}]
    text = "\n".join(map(json.dumps, rows))
    assert typed(text, drop=["tags"], categorical=["id"]).frame["id"].nunique() == 3
    with pytest.raises(InputError, match="'tags' hold lists"):
        typed(text)


def test_an_archive_gives_the_table_that_has_the_target():
    train = "id,x,late\n" + numbered("{n},{d},{c}")
    files = {"test.csv": "id,x\n1,2\n", "train.csv": train, "sample.csv": "id,late\n1,a\n"}
    table = typed(zipped(**files, logo=bytes(range(256))), target="late")
    assert len(table.frame) == 60 and "'train.csv' was taken" in said(table)


def test_a_table_that_cannot_be_read_is_not_passed_over_for_another():
    with pytest.raises(InputError, match=r"'main' was not read\. More than one column"):
        typed(zipped(main="x,x,y\n1,2,a\n", notes="name,meaning\nx,size\nz,age\n"))


def test_cells_merged_down_a_column_are_filled():
    rows = [["region", "y"], ["north", "a"], [None, "b"], [None, "a"], ["south", "b"], [None, "a"]]
    table = typed(workbook(rows, lambda _, sheet: sheet.merge_cells("A2:A4")))
    assert table.frame["region"].astype("str").fillna("").tolist() == ["north"] * 3 + ["south", ""]


@pytest.mark.parametrize("engine", ["openpyxl", "odf"])
def test_the_merged_index_that_pandas_writes_is_filled(engine):
    frame = pd.DataFrame({"region": [*"nnnss"], "shop": [*"abcab"], "y": [*"pqpqp"]})
    frame.set_index(["region", "shop"]).to_excel(file := io.BytesIO(), engine=engine, startrow=1)
    assert typed(file.getvalue()).frame["region"].tolist() == [*"nnnss"]


def test_formulas_without_values_are_reported():
    table = typed(workbook([["x", "twice", "y"], [1, "=A2*2", "a"], [2, "=A3*2", "b"]]))
    assert "2 formulas with no stored value" in said(table)


def test_times_and_durations_are_seconds_in_every_format():
    times, waits = [dt.time(9, 30), dt.time(14, 5, 1)], [dt.timedelta(hours=26), dt.timedelta(0, 5)]
    frame = pd.DataFrame({"at": times, "wait": waits, "y": ["a", "b"]})
    sheet = workbook([list(frame), *zip(times, waits, "ab", strict=True)])
    for content in (sheet, frame.to_parquet(), frame.to_csv(index=False)):
        assert typed(content).frame.to_numpy().tolist() == [[34200, 93600], [50701, 5]]


def test_a_hidden_sheet_is_ignored():
    def add_lookup(book, _):
        lookup = book.create_sheet("lookup", 0)
        lookup.sheet_state = "hidden"
        for row in [["code", "y"], [1, "p"], [2, "q"]]:
            lookup.append(row)

    assert typed(workbook([["x", "y"], [1, "a"], [2, "b"]], add_lookup)).classes == {"a": 1, "b": 1}


@pytest.mark.parametrize(("cell", "row"), [("XFD1048576", "1,048,576"), ("Z900000", "900,000")])
def test_a_stray_far_cell_is_named(cell, row):
    content = workbook(
        [["x", "y"], [1, "a"], [2, "b"]], lambda _, sheet: sheet.__setitem__(cell, 1)
    )
    with pytest.raises(InputError, match=f"reaches row {row}.*stray"):
        typed(content)


def test_parquet_with_an_index_that_is_a_column_too_and_a_nested_column():
    frame = SMALL.assign(key=[7, 3, 9, 4], tags=[[1], [], [2, 3], None])
    for keeps_column in (True, False):
        content = frame.set_index("key", drop=not keeps_column).to_parquet()
        table = typed(content, drop=["tags"])
        assert set(table.frame) == {"key", "x", "town", "tags"}
        assert table.frame["key"].tolist() == [7, 3, 9, 4]
    with pytest.raises(InputError, match=r"'tags' hold lists.*--drop"):
        typed(content)


def test_parquet_text_is_typed_as_any_other_but_categories_stay_so():
    frame = pd.DataFrame({"x": ["1.5", "2"], "code": pd.Categorical(["1", "2"]), "y": ["a", "b"]})
    assert typed(frame.to_parquet()).kinds == {"x": "numeric", "code": "categorical"}


def parquet_of_one_text(length, **options):
    def write(path):
        text = pa.array(["x" * length] * 1000)
        part = pa.table({"note": text, "x": np.arange(1000) % 7, "y": np.arange(1000) % 2})
        pq.write_table(pa.concat_tables([part] * 100), path, compression="zstd", **options)

    return write


def workbook_of_one_text(path):
    small = zipfile.ZipFile(io.BytesIO(workbook([["note", "y"]])))
    cells = '<row r="{0}"><c r="A{0}" t="s"><v>0</v></c><c r="B{0}"><v>{1}</v></c></row>'
    rows = "".join(cells.format(n, n % 2) for n in range(2, 100_002)) + "</sheetData>"
    parts = {
        name: small.read(name).replace(b"</sheetData>", rows.encode()) for name in small.namelist()
    }
    namespace = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    parts["xl/sharedStrings.xml"] = f'<sst xmlns="{namespace}"><si><t>{"x" * 32_000}</t></si></sst>'
    path.write_bytes(zipped(**parts))


def gzip_of(header, piece, times):
    return lambda path: path.write_bytes(gzip.compress(header) + gzip.compress(piece) * times)


DELTAS = {"use_dictionary": False, "column_encoding": {"note": "DELTA_BYTE_ARRAY"}}
PEAK = """
import re, sys
from skewbench.cli import main
main(["inspect", sys.argv[1], "--target", "y", "--json"])
print(re.search("VmHWM:(.*)kB", open("/proc/self/status").read())[1])
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="It reads the peak from /proc")
@pytest.mark.parametrize(
    ("write", "outcome"),
    [
        (parquet_of_one_text(15_000), '"rows": 100000'),
        (parquet_of_one_text(50_000), "bytes unpacked"),
        (parquet_of_one_text(50_000, **DELTAS), "bytes unpacked"),
        (workbook_of_one_text, "bytes unpacked"),
        (gzip_of(b"x,y\n", b"1,a\n" * 1_000_000, 450), "000 rows"),
        (gzip_of(b"x,y\n", b"1,a\n" * 1_000_000, 40), "000 rows"),
        (gzip_of(b"x,y\n", (b"1" * 380 + b",a\n") * 10_000, 510), "000 rows"),
        (gzip_of(b"x,y\n", (b"1" * 4000 + b",a\n") * 1000, 900), "bytes unpacked"),
        (gzip_of(b"", (b"1," * 999 + b"a\n") * 1000, 900), "000 cells"),
        (gzip_of(b"", b"1" * 1_000_000, 1900), "bytes in a row"),
        (gzip_of(b"", b'{"y": 1}\n' * 100_000, 60), "000 rows"),
        (gzip_of(b"@relation r\n@attribute y {a}\n@data\n", b"a\n" * 1_000_000, 90), "000 rows"),
    ],
)
def test_a_small_file_cannot_take_much_memory(write, outcome, tmp_path):
    write(path := tmp_path / "table")
    done = subprocess.run([sys.executable, "-c", PEAK, path], capture_output=True, text=True)
    assert outcome in done.stdout + done.stderr
    assert int(done.stdout.split()[-1]) < 1_000_000
