"""Files as people save them."""

import csv
import gzip
import lzma

import numpy as np
import pandas as pd
import pytest

from files import binary, numbered, said, typed, zipped
from helpers import claims
from skewbench.tasks.errors import InputError
from skewbench.tasks.ingest import limits
from skewbench.tasks.ingest.formats import read_table
from skewbench.tasks.ingest.store import ingest, load_table
from skewbench.tasks.study import DatasetSpec

TABLE = claims()
CLEAN = TABLE.to_csv(index=False)


def as_arff(sparse):
    header = (
        "% claims\n@RELATION claims\n@attribute amount real\n@attribute 'age' integer[18, 80]\n"
        "@attribute region {north, south, 'Zürich'} % where\n@attribute urgent string\n"
        "@attribute filed date 'yyyy-MM-dd'\n@attribute outcome {None,fraud}\n@data\n"
    )
    rows = list(csv.reader(TABLE.to_csv(index=False, header=False, na_rep="?").splitlines()))
    if not sparse:
        return header + "\n".join(",".join(f"'{cell}'" for cell in row) for row in rows)
    entries = (
        [f"{at} {c}" for at, c in enumerate(row) if c not in ("north", "None")] for row in rows
    )
    return header + "\n".join("{" + ", ".join(row) + "}" for row in entries)


GERMAN = TABLE.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y")
SAVED = {
    "semicolons and decimal commas": GERMAN.encode("cp1252"),
    "tabs in UTF-16": TABLE.to_csv(index=False, sep="\t").encode("utf-16"),
    "byte-order mark and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "title": "Claims, 2024\n\n" + CLEAN,
    "padded title": "Claims;;;;;\n;;;;;\n" + GERMAN,
    "sep line": "sep=;\n" + GERMAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,,,,\n  \n", 5),
    "blank columns": CLEAN.replace("\n", ",,\n"),
    "stray spaces": CLEAN.replace(",", " , "),
    "all quoted": TABLE.to_csv(index=False, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    **{f"missing as {mark}": TABLE.to_csv(index=False, na_rep=mark) for mark in ("?", "N/A", "-")},
    "thousands and dollars": TABLE.assign(amount=TABLE["amount"].map("${:,.2f}".format)).to_csv(
        index=False
    ),
    "American dates": TABLE.to_csv(index=False, date_format="%m/%d/%Y"),
    "named months": TABLE.to_csv(index=False, date_format="%d %b %Y"),
    "yes and no": CLEAN.replace("True", "Yes").replace("False", "no"),
    "row numbers": TABLE.to_csv(),
    "total row": CLEAN + "Total,,,,,\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(**{"a/claims.csv": CLEAN, "__MACOSX/._claims.csv": "x", "README.txt": "x"}),
    "xlsx": binary(lambda buffer: TABLE.to_excel(buffer, index=False, startrow=2, startcol=1)),
    "parquet": binary(TABLE.to_parquet),
    "feather": binary(TABLE.to_feather),
    "ods": binary(lambda buffer: TABLE.to_excel(buffer, index=False, engine="odf")),
    "json lines": TABLE.to_json(orient="records", lines=True, date_format="iso"),
    "json array": TABLE.to_json(orient="records", date_format="iso", indent=1),
    "xz": lzma.compress(CLEAN.encode()),
    "R's write.table": TABLE.to_csv(sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC),
    "a delimiter after each row": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "a footer padded by a spreadsheet": CLEAN + ",,,,,\nExported on Monday,,,,,by Ann\n",
    "a footer of psql": CLEAN + "(160 rows)\n",
    "arff": as_arff(sparse=False),
    "sparse arff": as_arff(sparse=True),
}


@pytest.fixture
def read(workspace, tmp_path):
    def read(content, **options):
        path = tmp_path / "table"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        dataset = ingest(DatasetSpec(path=path, **options), workspace)
        return dataset, load_table(dataset, workspace)

    return read


def test_the_clean_file_has_the_right_values(read):
    dataset, frame = read(CLEAN)
    assert list(dataset.columns.values()) == [
        "numeric",
        "numeric",
        "categorical",
        "boolean",
        "date",
    ]
    assert (dataset.target, dataset.classes) == ("outcome", {"None": 128, "fraud": 32})
    assert (dataset.positive, dataset.missing_cells) == ("fraud", TABLE["age"].isna().sum())
    pd.testing.assert_frame_equal(frame.astype(TABLE.dtypes), TABLE)


@pytest.mark.parametrize("way", SAVED)
def test_each_way_of_saving_gives_the_same_stored_table(read, way):
    (clean, expected), (dataset, frame) = read(CLEAN), read(SAVED[way])
    pd.testing.assert_frame_equal(frame, expected)
    assert (dataset.features, dataset.classes) == (clean.features, clean.classes)


@pytest.mark.parametrize("separator", [",", "  "])
def test_a_headerless_file_keeps_its_first_row(read, separator):
    text = "".join(
        separator.join([f"{n / 7:.2f}", str(n % 5), "ab"[n % 3 == 0]]) + "\n" for n in range(30)
    )
    dataset, _ = read(text)
    assert (dataset.rows, dataset.target) == (30, "column_3")


def test_numbers_that_count_up_are_a_header(read):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3))).assign(label=[0, 1] * 15)
    assert read(frame.set_axis(range(4), axis=1).to_csv(index=False))[0].rows == 30


def test_keel_is_read_as_declared(read):
    header = "@relation r\n@attribute c {x, y}\n@attribute a real[0,9]\n@attribute b{p,q}\n"
    dataset, frame = read(
        header + "@inputs a, b\n@outputs c\n@data\nx, 1, p\ny, <null>, q\nx, 3, <null>\n"
    )
    assert (dataset.target, dataset.missing_cells) == ("c", 2)
    np.testing.assert_array_equal(frame["a"], [1, np.nan, 3])


def test_labels_stay_as_written_and_unlabelled_rows_are_counted(read):
    dataset, _ = read("x,label\n1,NA\n2,None\n3,01\n4,1.0\n5,\n6,NA\n7,?\n")
    assert dataset.classes == {"01": 1, "1.0": 1, "NA": 2, "None": 1}
    assert "2 rows without a label" in " ".join(each.message for each in dataset.findings)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("x,label\n", "no rows"),
        ("x,label\n1,a\n2,a\n", "single class, 'a'"),
        ("x,label\n" + numbered("{c},{n}.5"), "'label' is continuous"),
        ("x,label\n1,a\n2,b,3\n3,a\n", "Row 3 has 3 cells, where 2"),
        ("x,z,label\n1,1,a\n2,2,b\n3", "Row 4 has 1 cell.*cut off"),
        ('x,label\n1,a\n2,b\n3,"a', "never closes"),
        ("x,x,label\n1,2,a\n2,1,b\n", "More than one column is called 'x'"),
        ("p,q,r\n" + numbered("{c},{n},{d}"), "--target"),
        ("x,label\n" + numbered("{n}.5,{c}") + "12kg,a\n", "row 62, column 'x' holds '12kg'"),
        ("x,label\n" + numbered("{d}/01/2024,{c}"), "two ways.*--date-order"),
        ("x\tlabel\n" + numbered("1,2{n:02}\t{c}"), "two ways.*--decimal"),
        ("@relation r\n@attribute a real\n", "cut off"),
        ("@relation r\n@attribute a real\n@attribute class {x,y}\n@data\n1,x\nq,y\n", "row 6.*'q'"),
        (gzip.compress(CLEAN.encode())[:-30], "cut off"),
        (SAVED["parquet"][:-30], "cut off"),
        (SAVED["xlsx"][:-300], "cut off"),
        (SAVED["feather"][:-30], "cut off"),
        (SAVED["json lines"][:-30], "Line 160 is not JSON"),
        ("x,z,label\n1,1,a\n2,2,b\n3\n", "Row 4 has 1 cell.*cut off"),
        ("town,z,label\nRome,1,a\nOslo,2,b\nPar", "Row 4 has 1 cell.*cut off"),
        ('x,note,label\n1,ok,a\n2,"best,b\n3,fine,a\n4,"so" so,b\n', "Row 3 opens a quote"),
        ("x,label\n25/01/2024,a\n01/25/2024,b\n", "row 3.*day first"),
        (zipped(a=CLEAN, b=CLEAN), "one table"),
        (bytes(range(256)) * 9, "not a table"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "bytes",
)
def test_bad_input_names_its_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("end", ["", ",,,,,\n", ",,,,,\nSum of claims,,,,,\n", CLEAN])
def test_a_long_file_is_read_as_a_short_one_is(read, end):
    _, frame = read(CLEAN + CLEAN.partition("\n")[2] * 40 + end)
    assert len(frame) == 160 * (41 + (end == CLEAN))
    pd.testing.assert_frame_equal(frame[list(TABLE)].head(160), read(CLEAN)[1])


def test_a_column_may_start_with_plain_numbers_and_go_on_otherwise(read):
    text = "x,label\n" + numbered("{n}.5,{c}", count=6000)
    assert read(text + '"1,200.5",a\n')[1]["x"].iloc[-2:].tolist() == [5999.5, 1200.5]
    with pytest.raises(InputError, match="row 6002, column 'x' holds '12kg'"):
        read(text + "12kg,a\n")


def test_text_that_looks_the_same_is_the_same(read):
    dataset, _ = read("x,label\n1,caf\u00e9\n2,cafe\u0301\u200b\n3,tea\u00a0\n4,Tea\n")
    assert dataset.classes == {"caf\u00e9": 2, "tea": 2}
    assert "similar_labels" in [finding.kind for finding in dataset.findings]


def test_an_option_settles_an_ambiguous_file(read):
    _, frame = read("x,label\n" + numbered("{d}/01/2024,{c}"), date_order="mdy")
    assert frame["x"][1] == pd.Timestamp("2024-02-01")


@pytest.mark.parametrize(
    ("limit", "value", "way"),
    [("bytes unpacked", 5000, way) for way in ("gzip", "zip", "xlsx")]
    + [("rows", 100, way) for way in ("title", "arff", "parquet", "xlsx", "ods")]
    + [("rows", 100, way) for way in ("gzip", "feather", "json lines", "json array")]
    + [("columns", 5, way) for way in ("title", "arff", "parquet", "json lines")],
)
def test_input_past_a_limit_is_refused(monkeypatch, limit, value, way):
    monkeypatch.setitem(limits.LIMITS, limit, value)
    content = SAVED[way]
    with pytest.raises(InputError, match=f"limit of {value:,} {limit}"):
        read_table(content.encode() if isinstance(content, str) else content, [])


@pytest.mark.parametrize(
    ("java_format", "cell"),
    [
        ("yyyy-MM-dd'T'HH:mm:ss'Z'", "2024-03-09T14:05:00Z"),
        ("yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "2024-03-09T16:05:00.000+02:00"),
        ("EEEE, d MMMM yyyy 'at' h:mm a", "Saturday, 9 March 2024 at 2:05 PM"),
        ("dd/MMM/yy HH'h'mm", "09/Mar/24 14h05"),
    ],
)
def test_arff_dates_follow_javas_formats(java_format, cell):
    text = f'@relation r\n@attribute at date "{java_format}"\n@data\n"{cell}"\n'
    (found,) = read_table(text.encode(), []).frame["at"]
    assert found == pd.Timestamp("2024-03-09 14:05", tz="UTC")


def test_public_arff_and_keel_files(data_dir):
    folder = data_dir.parent / "formats"
    if not folder.is_dir():
        pytest.skip("There is no formats folder beside SKEWBENCH_DATA_DIR")
    for entry in pd.read_csv(folder / "index.csv").itertuples():
        frame = read_table((folder / entry.file).read_bytes(), []).frame.astype("str")
        cells = frame.apply(lambda column: column.str.strip())
        assert cells.shape == (entry.rows, entry.columns)
        assert cells.isin(["?", "<null>"]).sum().sum() == entry.missing_cells
        if pd.notna(entry.class_counts):
            counts = {f"{c}:{n}" for c, n in cells[entry.target].value_counts().items()}
            assert counts == set(entry.class_counts.split(";"))


def test_a_large_windows_file_is_read_though_its_one_accent_comes_late():
    rows = "".join(f"{number},plain text to fill the row,a\n" for number in range(320_000))
    table = read_table(f"n,town,class\n{rows}1,Orléans,b\n2,Paris,a\n".encode("cp1252"), [])
    assert table.frame["town"].iloc[320_000] == "Orléans"


@pytest.mark.parametrize(
    ("row", "is_weighted"),
    [("1,'a',p,{5}", True), ("{0 1, 2 p}, { 0.5 } % few", True), ("1,',{5} %',p", False)],
)
def test_arff_row_weights_are_not_dropped_in_silence(row, is_weighted):
    header = "@attribute x real\n@attribute s string\n@attribute y {p,q}\n@data\n"
    table = typed(f"{header}{row}\n2,b,q\n")
    assert ("It gives weights to 1 row," in said(table)) is is_weighted
