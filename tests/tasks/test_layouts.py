"""Headers, footers, quotes, labels and encodings: no row is lost, and no cell is misread."""

import csv
import re

import numpy as np
import pandas as pd
import pytest

from files import binary, numbered, said, typed
from skewbench.tasks.errors import InputError
from skewbench.tasks.ingest.formats import read_bytes, read_table
from skewbench.tasks.records.dataset import Kind, Notation
from skewbench.tasks.values.cells import read_cells

COUNTED = r"(?:Skipped|Left out)(?: a footer of)? ([\d,]+) "


def untidy_rows(rng):
    """Rows of cells, with titles, blanks, repeats and footers; and the ids of the labelled."""
    header, ids = ["id", "x", "note", "label"], []
    rows = [[["Claims of 2024"], []][n % 2] for n in range(rng.integers(3))] + [header]
    for n in range(rng.integers(8, 40)):
        note = rng.choice(["", "ok", 'a "b"', "c,d;e", "two\nlines"])
        label = "ab"[n % 2] if n < 4 or rng.random() < 0.9 else ""
        rows.append([str(n), rng.choice(["", f"{rng.normal():.2f}"]), note, label])
        ids += [n] * bool(label)
        if rng.random() < 0.15:
            rows.append([[], [""] * 4, header][rng.integers(3)])
    return rows + [[], ["Sum of all claims: 7"]] * rng.integers(2), ids


@pytest.mark.parametrize("seed", range(40))
def test_every_row_is_used_or_counted(seed, tmp_path):
    rng = np.random.default_rng(seed)
    rows, ids = untidy_rows(rng)
    if seed % 5 == 0:
        grid = pd.DataFrame([[*row, *[""] * 4][:4] for row in rows])
        content = binary(lambda to: grid.to_excel(to, index=False, header=False))
    else:
        with (path := tmp_path / "table").open("w", newline="") as file:
            ending = rng.choice(["\n", "\r\n"])
            csv.writer(file, delimiter=rng.choice([*",;\t|"]), lineterminator=ending).writerows(
                rows
            )
        content = path.read_bytes()
    while seed % 5 == 0 and not any(rows[-1]):
        rows.pop()  # a workbook does not store them
    table = typed(content, target="label")
    assert table.frame["id"].tolist() == ids
    assert [rows[number - 1][0] for number in table.frame.index] == [*map(str, ids)]
    assert 1 + len(ids) + sum(map(int, re.findall(COUNTED, said(table)))) == len(rows)


def test_a_row_that_spills_over_does_not_make_titles_of_those_before():
    rows = "ok,red,,\nok,blue,,\nbad,green,,\nbad,pink,spill,over\nok,grey,,\nok,teal,,\n"
    table = typed("kind,note,,\n" + rows)
    assert (table.target, table.classes) == ("kind", {"bad": 2, "ok": 4})


@pytest.mark.parametrize(
    ("target", "columns"), [("Y", ["ID", "X1", "X2"]), ("late", ["ID", "limit", "age"])]
)
def test_two_header_rows_answer_to_either_name(target, columns):
    text = ",X1,X2,Y\nID,limit,age,late\n" + numbered("{n},{d}00,2{n},{c}", 6)
    table = typed(text, target=target, drop=["X1"], categorical=["age"])
    assert (len(table.frame), list(table.frame), table.target) == (6, columns, target)
    assert columns[1] not in table.roles.features and table.kinds[columns[2]] == "categorical"


def test_a_first_row_of_gaps_is_no_second_header():
    assert len(typed("x,z,label\n?,NA,c\n" + numbered("{n},{d},{c}")).frame) == 61


@pytest.mark.parametrize(("first", "last"), [("Rome", "New York"), ("250", "V57")])
def test_a_whole_row_after_a_blank_one_is_no_footer(first, last):
    assert len(typed(f"key,x,y\n{first},1,a\n{first},2,b\n,,\n{last},3,a\n").frame) == 3


def test_a_row_of_totals_after_a_blank_one_is_a_footer():
    table = typed("id,x,y\n1,1,0\n2,2,1\n3,2,1\n,,\nTotal,5,2\n")
    assert table.classes == {"0": 1, "1": 2} and "'Total'" in said(table)


def test_a_row_may_equal_a_header_of_numbers():
    assert len(typed("0,1,2\n5,3,1\n0,1,2\n4,4,1\n", target="2").frame) == 3


def test_each_date_is_read_by_itself():
    cells = ["2024-03-09T16:05:00+02:00", "2024-03-09 14:05", "9/3/24 2:05 PM", "9 Mar 2024 14:05"]
    cells += ["09.03.2024, 14:05", "March 9, 2024 2:05 pm", "2024/3/9 14:05:00", "09-Mar-24 14:05"]
    for seed in range(5):
        column = pd.Series(np.random.default_rng(seed).permutation(cells), dtype="str")
        found = read_cells(column, Kind.DATE, Notation(date_order="dmy"))
        assert set(found) == {pd.Timestamp("2024-03-09 14:05")}


def test_a_footer_is_reported():
    table = typed("a,b,y\n1,5,p\n2,6,q\n3,7,p\n4,8,q\n\nSum of loans: 4\n")
    assert len(table.frame) == 4 and "footer of 1 row: 'Sum of loans: 4'" in said(table)


@pytest.mark.parametrize("other", ["0.0", "0.", "0 "])
def test_spellings_of_a_number_are_one_class(other):
    assert typed(f"x,y\n1,0\n2,0\n3,{other}\n4,1\n").classes == {"0": 3, "1": 1}


def test_spellings_of_a_label_are_merged_unless_it_is_kept():
    text = "x,y\n1,yes\n2,yes\n3,Yes\n4,yes \n5,yes.\n6,no\n"
    table = typed(text, positive="YES")
    assert (table.classes, table.record().positive) == ({"no": 1, "yes": 5}, "yes")
    assert "'yes', 'Yes', 'yes ', 'yes.' were merged as 'yes'" in said(table)
    assert len(typed(text, keep=["y"]).classes) == 5


def test_letters_before_a_number_make_a_code_unless_they_are_a_currency():
    table = typed("part,fee,y\n" + numbered("ABC 1{n},USD 1{n},{c}\nXYZ 1{n},USD 2,{c}"))
    assert table.frame["part"].iloc[:2].tolist() == ["ABC 10", "XYZ 10"]
    assert table.frame["fee"].iloc[:2].tolist() == [10, 2]


def test_a_few_codes_among_digits_make_categories_of_all():
    table = typed("diagnosis,y\n" + numbered("{n}.10,{c}", 200) * 2 + "V57,a\nE909,b\n")
    assert table.frame["diagnosis"].iloc[-3:].tolist() == ["199.10", "V57", "E909"]
    assert "codes such as 'V57', in row 402" in said(table)


@pytest.mark.parametrize(
    ("encoding", "header", "towns"),
    [
        ("cp1251", "город", ["Москва", "Казань", "Омск"]),
        ("gbk", "城市", ["北京", "上海", "广州"]),
        ("shift_jis", "都市", ["東京", "大阪", "さいたま"]),
        ("cp1252", "town", ["Zürich", "Århus", "São Paulo"]),
        ("cp1252", "storage", ["at 4°C", "at 20°C", "5 µg"]),
        ("utf-8", "état", ["décédé", "guéri", "ação"]),
    ],
)
def test_text_is_decoded_and_a_code_page_is_reported(encoding, header, towns):
    text = f"x,{header},y\n" + "".join(f"{n / 7:.2f},{towns[n % 3]},{n % 2}\n" for n in range(60))
    table = typed(text.encode(encoding))
    assert table.frame[header].iloc[:3].tolist() == towns
    assert ("--encoding" in said(table)) == (encoding != "utf-8")


def test_an_encoding_may_be_given():
    data = "town,y\nŁódź,a\nGdańsk,b\n".encode("cp1250")
    assert typed(data, encoding="cp1250").frame["town"].tolist() == ["Łódź", "Gdańsk"]
    for wrong in ("utf-8", "klingon", "hex"):
        with pytest.raises(InputError, match=f"--encoding {wrong}"):
            typed(data, encoding=wrong)


def test_names_match_in_any_case_unless_two_columns_then_do():
    rows = numbered("{n},{d},{c}")
    table = typed("Size,AGE,OUTCOME\n" + rows, target="outcome", drop=["age"], keep=["SIZE"])
    assert (table.target, table.roles.features) == ("OUTCOME", ["Size"])
    assert typed("x,Outcome,OUTCOME\n" + rows, target="OUTCOME").classes == {"a": 30, "b": 30}
    with pytest.raises(InputError, match="'OUTCOME', 'Outcome'"):
        typed("x,Outcome,OUTCOME\n" + rows, target="outcome")


@pytest.mark.parametrize("name", ["PK", "PKG", "PAR1", "ARROW1", "BZh", "{x}"])
def test_a_header_may_start_as_a_binary_format_does(name):
    assert list(typed(f"{name},y\n1,a\n2,b\n").frame) == [name]


def test_r_names_its_rows_without_a_header_cell():
    table = typed('"x" "note" "y"\n"1" 1.5 "say \\"hi\\"" "a"\n"2" NA "b c" "b"\n')
    assert list(table.frame) == ["column_1", "x", "note"]
    assert table.frame["note"].tolist() == ['say "hi"', "b c"]


@pytest.mark.parametrize(
    ("cell", "value"),
    [(r'"a \"b\", c"', 'a "b", c'), (r'"C:\temp\"', "C:\\temp\\"), ('"a ""b"""', 'a "b"')],
)
def test_quotes_are_doubled_or_escaped(cell, value):
    assert typed(f"note,y\n{cell},a\nplain,b\n").frame["note"].tolist() == [value, "plain"]


@pytest.mark.parametrize("later", ["plain", '5 feet 3"', 'a "b" c'])
def test_a_stray_quote_between_tabs_joins_no_rows(later):
    table = typed(f'y\tnote\na\tfine\nb\t"Best ever\na\tpoor\nb\t{later}\na\tgood\n', target="y")
    assert table.frame["note"].tolist() == ["fine", '"Best ever', "poor", later, "good"]


def test_arff_is_read_as_declared():
    header = "@relation r\n@attribute a {'x y', NA, '?'}\n@attribute b real\n@attribute c {p,'?'}\n"
    rows = "'x y'\t1\tp\nNA\t'?'\tp\n'?'\t3\t'?'\n?\t4\tp\nNA\t5\t?\n"
    table = typed(f"{header}@data\n{rows}", target="c")
    assert table.frame["a"].astype("str").fillna("gap").tolist() == ["x y", "NA", "?", "gap"]
    assert table.frame["b"].isna().tolist() == [False, True, False, False]
    assert table.classes == {"?": 1, "p": 3}


def test_the_large_public_tables_match_their_manifest(data_dir):
    if not (manifest := data_dir / "large" / "manifest.csv").is_file():
        pytest.skip("SKEWBENCH_DATA_DIR has no folder of large tables")
    for entry in pd.read_csv(manifest).itertuples():
        table = typed(read_bytes(manifest.with_name(entry.file)), target=entry.target)
        assert table.frame.shape == (entry.rows, entry.columns - 1)
        assert {f"{c}:{n}" for c, n in table.classes.items()} == set(entry.class_counts.split(";"))


@pytest.mark.parametrize(
    "ids",
    [
        [f"0{10**16 + n}" for n in range(400)],
        [f"{n:05}" for n in range(10_350, 9_950, -1)],
        [*map(str, range(399)), str(2**53 + 1)],
    ],
    ids=["long", "zeros come late", "a long one comes late"],
)
def test_ids_are_not_rounded_and_keep_their_zeros(ids):
    text = "id,x,y\n" + "".join(f"{each},{n / 7},{n % 2}\n" for n, each in enumerate(ids))
    assert read_table(text.encode(), ["y"]).frame["id"].tolist() == ids


def test_whole_numbers_too_long_for_a_float_are_categories():
    ids = pd.array([2**60, 2**60 + 1, None, 2**60 + 2], "Int64")
    frame = pd.DataFrame({"id": ids, "at": 2**60 + 10**9 * np.arange(4), "y": [*"abab"]})
    frame["mass"] = [2e30, 3e30, 1e30, 5.0]
    lines = frame.to_json(orient="records", lines=True)
    for content in (frame.to_csv(index=False), frame.to_parquet(), lines):
        table = typed(content, time="at")
        assert table.kinds == {"id": "categorical", "at": "numeric", "mass": "numeric"}
        assert table.frame["id"].dropna().tolist() == [*map(str, ids.dropna())]
