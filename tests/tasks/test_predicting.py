"""One row, one answer: alone or in a batch, and whichever way it comes in."""

import io
import json

import mlflow
import numpy as np
import pandas as pd
import pytest
from mlflow.exceptions import MlflowException
from mlflow.pyfunc import scoring_server

from files import binary
from helpers import claims, evaluated
from skewbench.cli import main
from skewbench.tasks.errors import InputError, InputWarning
from skewbench.tasks.export.model_folder import save_model_folder
from skewbench.tasks.ingest.store import ingest
from skewbench.tasks.study import DatasetSpec
from skewbench.tasks.workspace import Workspace

pytestmark = pytest.mark.filterwarnings("ignore::skewbench.tasks.errors.InputWarning")
TABLE = {"output": "table"}


class Trained:
    """A model, and each way in to it."""

    def __init__(self, folder, content, **options):
        self.folder, workspace = folder, Workspace.open(folder / "workspace")
        dataset = ingest(DatasetSpec(path=self.file(content), **options), workspace)
        training = evaluated(dataset, "logistic", workspace, repeats=1).training
        save_model_folder(folder / "model", dataset, training, workspace)
        self.pyfunc = mlflow.pyfunc.load_model(folder / "model")

    def file(self, content):
        data = content.encode() if isinstance(content, str) else content
        (path := self.folder / "rows").write_bytes(data)
        return path

    def status(self, content, *options):
        files = self.folder / "model", self.file(content), "--out", self.folder / "out.parquet"
        return main(["predict", *map(str, files), *options])

    def command(self, content, *options):
        assert self.status(content, *options) == 0
        return pd.read_parquet(self.folder / "out.parquet")

    def server(self, body):
        """Through the function with which MLflow's server answers."""
        kind = "text/csv" if isinstance(body, str) else "application/json"
        body = body if isinstance(body, str) else json.dumps(body)
        answer = scoring_server.invocations(body, kind, self.pyfunc, None)
        return json.loads(answer.response)["predictions"]


def same(found, expected):
    found, expected = (pd.DataFrame(each).reset_index(drop=True) for each in (found, expected))
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-9)


def table_of(rng, n_rows):
    """Values, many of which have two readings when they are written out."""
    frame = pd.DataFrame(
        {
            "amount": rng.integers(1000, 20_000, n_rows),
            "rate": rng.choice([2, 2.5, 1.125, np.nan], n_rows),
            "filed": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(rng.integers(90, size=n_rows), "D"),
            "at": [f"{hour}:{rng.integers(60):02}" for hour in rng.integers(24, size=n_rows)],
            "cover": rng.choice(["None", "basic", "full", ""], n_rows),
            "code": rng.choice(["01", "02", "x1"], n_rows),
            "urgent": rng.choice(["TRUE", "FALSE", ""], n_rows),
        }
    )
    risk = frame["amount"] / 5000 + 2 * (frame["cover"] == "None") + rng.normal(size=n_rows)
    return frame.assign(y=np.where(risk > 3.5, "claim", "ok"))


def written(frame, delimiter, decimal, dates):
    amounts = frame["amount"].map("{:,}".format).str.replace(",", {".": ",", ",": "."}[decimal])
    return frame.assign(amount=amounts).to_csv(
        index=False, sep=delimiter, decimal=decimal, date_format=dates
    )


@pytest.mark.parametrize(
    ("seed", "style"),
    [*enumerate([(",", ".", "%m/%d/%Y"), (";", ",", "%d/%m/%y"), ("\t", ",", "%d %b %Y")])],
)
def test_a_rows_answer_depends_on_that_row_alone(seed, style, tmp_path):
    rng = np.random.default_rng(seed)
    model = Trained(tmp_path, written(table_of(rng, 200), *style))
    values = table_of(rng, 12)
    expected = model.pyfunc.predict(values, TABLE)
    assert expected["probability_ok"].nunique() == len(values)
    for size in (1, 1, 1, 1, 2, 3, 12):
        rows = rng.permutation(len(values))[:size]
        text, wanted = written(values.iloc[rows], *style), expected.iloc[rows]
        cells = pd.read_csv(io.StringIO(text), sep=style[0], dtype="str", na_filter=False)
        same(model.command(text), wanted)
        same(model.command(values.iloc[rows].to_parquet()), wanted)
        same(model.command(cells.to_json(orient="records", lines=True)), wanted)
        same(model.command(binary(values.iloc[rows].to_excel)), wanted)
        for key in ("dataframe_records", "inputs", "instances"):
            same(model.server({key: cells.to_dict("records"), "params": TABLE}), wanted)
        if style[1] == ".":
            same(model.pyfunc.predict(pd.read_csv(io.StringIO(text)), TABLE), wanted)
            assert model.server(text) == wanted["prediction"].tolist()


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    rows = table_of(np.random.default_rng(0), 100)[["amount", "rate", "filed", "y"]]
    return Trained(tmp_path_factory.mktemp("german"), written(rows, ";", ",", "%d/%m/%Y"))


@pytest.mark.parametrize(
    ("row", "option", "meant"),
    [
        ("9500;2.5;01/02/2024", ("--decimal", "."), "9500;2,5;01/02/2024"),
        ("9500;2;01/25/2024", ("--date-order", "mdy"), "9500;2;25/01/2024"),
    ],
)
def test_only_an_option_changes_the_notation(german, capsys, row, option, meant):
    header = "amount;rate;filed\n"
    assert german.status(header + row) == 2
    assert " ".join(option) in capsys.readouterr().err
    same(german.command(header + row, *option), german.command(header + meant))


def test_thousands_that_pandas_took_for_decimals_are_refused(german):
    with pytest.raises(MlflowException, match=r"'amount' holds the number 9\.5.* 9500 as 9\.500"):
        german.server("amount,rate,filed\n9.500,2,01/02/2024\n")
    assert german.server("amount,rate,filed\n500,2,01/02/2024\n") == ["ok"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    rows = claims()[["amount", "region", "outcome"]]
    return Trained(tmp_path_factory.mktemp("claims"), rows.to_csv(index=False))


@pytest.mark.parametrize("seed", range(12))
def test_predict_answers_every_row_however_blank(model, seed):
    rng = np.random.default_rng(seed)
    rows = claims(rng.integers(1, 9), seed)[["amount", "region"]]
    rows = rows.mask(rng.random(rows.shape) < 0.5)
    text = "Claims\n\n" * (seed % 2) + rows.to_csv(index=False).replace("\n", "\n\n", seed % 3)
    same(model.command(text), model.pyfunc.predict(rows, TABLE))


def test_an_empty_line_is_a_row_of_a_single_column(tmp_path):
    model = Trained(tmp_path, "x;y\n" + "".join(f"{n},5;{int(n > 20)}\n" for n in range(30)))
    assert model.command("x\n1,5\n\n29,5\n")["prediction"].tolist() == [0, 0, 1]


@pytest.mark.parametrize("label_first", [False, True])
def test_rows_without_names_go_by_place(label_first, tmp_path):
    x = np.arange(40) * 7 % 40 / 10
    table = pd.DataFrame({"x": x, "z": np.arange(40) % 9 / 7, "y": (x > 3).astype(int)})
    table = table[["y", "x", "z"]] if label_first else table
    text = table.to_csv(index=False, header=False)
    model = Trained(tmp_path, text, target="column_1" if label_first else None)
    assert model.command("3.9,0.5\n")["prediction"].tolist() == [1]
    assert model.command(",\n3.9,\n")["prediction"].tolist() == [0, 1]
    assert len(model.command(text)) == 40
    frame = pd.read_csv(io.StringIO("3.9,0.5\n"), header=None)
    for rows in (frame, frame.to_numpy(), [3.9, 0.5], [[3.9, 0.5]]):
        assert model.pyfunc.predict(rows).tolist() == [1]
    assert model.server({"inputs": [[3.9, 0.5]]}) == [1]
    with pytest.raises(InputError, match="no names and 5 columns"):
        model.pyfunc.predict(np.ones((1, 5)))


def test_either_header_row_names_new_columns(tmp_path):
    rows = "".join(f"{n % 17},{n % 5},{int(n % 17 > 12)}\n" for n in range(40))
    model = Trained(tmp_path, "X1,X2,Y\nlimit,age,late\n" + rows)
    for header in ("X1,X2\n", "LIMIT,age\n", "X1,X2\nlimit,age\n"):
        assert model.command(header + "16,1\n1,1\n")["prediction"].tolist() == [1, 0]


def test_a_model_keeps_its_code_page_and_still_reads_unicode(tmp_path):
    text = "town,y\n" + "Łódź,1\nKraków,0\nKraków,0\n" * 20
    model = Trained(tmp_path, text.encode("cp1250"), encoding="cp1250", keep=["town"])
    expected = model.pyfunc.predict({"town": "Łódź"}, TABLE)
    for encoding in ("cp1250", "utf-8", "utf-16"):
        same(model.command("town\nŁódź\n".encode(encoding)), expected)


def test_libsvm_rows_need_not_reach_the_last_column(tmp_path):
    model = Trained(tmp_path, "".join(f"{int(n > 20)} 1:{n}.5 3:{n % 4}\n" for n in range(30)))
    same(model.command("0 1:29\n"), model.command("0 1:29 3:0 7:2\n"))
    assert len(model.command("0\n")) == 1


@pytest.mark.parametrize("labels", [("0.0", "1.0"), ("FALSE", "TRUE"), ("-1", "+1"), ("1", "b")])
def test_labels_are_those_that_pandas_reads(labels, tmp_path):
    text = "x,y\n" + "".join(f"{n % 2 * 50 + n / 7},{labels[n % 2]}\n" for n in range(30))
    model, rows = Trained(tmp_path, text), pd.read_csv(io.StringIO(text))
    assert repr(model.pyfunc.predict(rows).tolist()) == repr(rows["y"].tolist())
    assert set(model.command(text)["prediction"].astype("str")) == set(labels)


def test_one_row_may_be_a_dict(model):
    row = {"Amount": 9000, "REGION": "south", "extra": None}
    for given in (row, [row], pd.Series(row), {"inputs": [row]}, {k: [v] for k, v in row.items()}):
        assert model.pyfunc.predict(given).tolist() == ["fraud"]
    assert model.server({"inputs": row}) == model.server({"inputs": [row]}) == ["fraud"]
    assert len(model.pyfunc.predict([])) == 0


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("amount,region,region\n1,a,b\n", "More than one column is called 'region'"),
        (
            {"dataframe_split": {"columns": ["region", "amount", "amount"], "data": [["a", 1, 2]]}},
            "'amount'",
        ),
        ("amount\n1\n", "needs the column 'region'"),
        ("amount,region\n12kg,north\n", "column 'amount' holds '12kg'"),
        ({"dataframe_records": [{"amount": 1, "region": [1]}]}, "'region' holds lists"),
        ({"inputs": {"amount": 1, "region": "a"}, "params": {"output": "tabel"}}, "mean 'table'"),
    ],
)
def test_an_error_over_http_names_its_cause(model, body, message):
    with pytest.raises(MlflowException, match=message) as caught:
        model.server(body)
    assert caught.value.get_http_status_code() == 400


@pytest.mark.parametrize(
    ("rows", "message"),
    [(",north\n,south\n", "'amount' is blank in 2 of 2"), ("1,N\n2,S\n", "'region' has values")],
)
def test_a_column_that_has_gone_blank_or_strange_is_named(model, capsys, rows, message):
    text = "amount,region\n" + rows
    assert len(model.command(text)) == 2
    assert message in capsys.readouterr().err
    with pytest.warns(InputWarning, match=message):
        model.pyfunc.predict(pd.read_csv(io.StringIO(text)))
    model.command("amount,region\n1,north\n,Mars\n2,south\n")
    assert not capsys.readouterr().err


def test_the_input_example_is_a_request_that_the_model_answers(model):
    folder = model.folder / "model"
    assert model.server(json.loads((folder / "serving_input_example.json").read_text())) == ["None"]
    assert list(model.pyfunc.input_example) == ["amount", "region"]
