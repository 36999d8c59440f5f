"""The catalogue, and downloads from a server on loopback."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest

from skewbench.tasks.errors import InputError
from skewbench.tasks.ingest.catalogue import entries, look_up
from skewbench.tasks.ingest.store import ingest, load_table
from skewbench.tasks.study import DatasetSpec
from skewbench.tasks.workspace import write_atomically

ARFF = b"@relation r\n@attribute kind {a,None}\n@attribute x numeric\n@attribute z {p,q}\n@data\n"
ARFF += b"a,1.5,p\nNone,2,q\na,?,q\na,4,p\n"
SPARSE = b"@relation r\n@attribute row real\n@attribute kind {a,b}\n@attribute x real\n"
SPARSE += b"@attribute at date yyyy-MM-dd\n@data\n{1 b, 3 2024-01-02}\n{0 1, 2 5, 3 2024-03-04}\n"
DESCRIPTION = """<oml:data_set_description xmlns:oml="http://openml.org/openml">
<oml:id>{id}</oml:id><oml:name>r</oml:name><oml:version>1</oml:version><oml:format>ARFF</oml:format>
<oml:description>d</oml:description><oml:upload_date>2020-01-01T00:00:00</oml:upload_date>
<oml:url>{url}/{file}</oml:url><oml:default_target_attribute>kind</oml:default_target_attribute>
<oml:row_id_attribute>row</oml:row_id_attribute>
<oml:status>active</oml:status><oml:md5_checksum>{md5}</oml:md5_checksum>
</oml:data_set_description>"""


@pytest.fixture
def server(monkeypatch):
    done = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            if self.path.endswith(("/slow", "/data/8")):
                done.wait(30)
                return
            bodies = {}
            for number, file, arff in [(7, "table", ARFF), (9, "sparse", SPARSE)]:
                facts = {
                    "id": number,
                    "url": url,
                    "file": file,
                    "md5": hashlib.md5(arff).hexdigest(),
                }
                bodies[f"/api/v1/xml/data/{number}"] = DESCRIPTION.format(**facts).encode()
                bodies[f"/{file}"] = arff
            body = bodies.get(self.path)
            self.send_response(200 if body else 404)
            self.end_headers()
            self.wfile.write(body or b"")

        def log_message(self, *arguments):
            pass

    requests = []
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        url = f"http://127.0.0.1:{listener.server_port}"
        monkeypatch.setenv("SKEWBENCH_OPENML_SERVER", f"{url}/api/v1/xml")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        yield url, requests
        done.set()
        listener.shutdown()


def test_a_download_is_checked_and_kept(server, workspace):
    url, requests = server
    secret = url.replace("//", "//me:hunter2@")
    spec = DatasetSpec(
        url=f"{secret}/table", sha256=hashlib.sha256(ARFF).hexdigest(), target="kind"
    )
    first, second = ingest(spec, workspace), ingest(spec, workspace)
    assert (first.classes, first.origin) == ({"None": 1, "a": 3}, f"{url}/table")
    assert first == second and len(requests) == 1


@pytest.mark.parametrize(
    ("path", "message"), [("table", "checksum"), ("gone", "404"), ("slow", "timed out")]
)
def test_a_bad_download_keeps_nothing(server, workspace, monkeypatch, path, message):
    monkeypatch.setenv("SKEWBENCH_DOWNLOAD_SECONDS", "2")
    with pytest.raises(InputError, match=message):
        ingest(DatasetSpec(url=f"{server[0]}/{path}", sha256="0" * 64), workspace)
    assert not list(workspace.root.glob("downloads/*"))


def test_openml_through_its_own_client(server, workspace):
    dataset = ingest(DatasetSpec(openml=7), workspace)
    assert (dataset.target, dataset.classes) == ("kind", {"None": 1, "a": 3})
    assert (dataset.columns, dataset.missing_cells) == ({"x": "numeric", "z": "categorical"}, 1)


def test_openml_with_sparse_rows_dates_and_a_row_id(server, workspace):
    table = load_table(ingest(DatasetSpec(openml=9), workspace), workspace)
    assert table.astype("str").to_dict("list") == {
        "x": ["0.0", "5.0"],
        "at": ["2024-01-02", "2024-03-04"],
        "kind": ["b", "a"],
    }


def test_a_download_that_an_older_workspace_kept_is_used(server, workspace):
    frame = pd.DataFrame({"kind": [*"abb"], "x": [1, 2, 3]})
    frame.attrs = {"target": "kind"}
    write_atomically(workspace.download("openml-7.parquet"), frame.to_parquet())
    assert ingest(DatasetSpec(openml=7), workspace).classes == {"a": 1, "b": 2}
    assert not server[1]


def test_openml_has_a_time_limit(server, workspace, monkeypatch):
    monkeypatch.setenv("SKEWBENCH_DOWNLOAD_SECONDS", "4")
    with pytest.raises(InputError, match="longer than 4 s"):
        ingest(DatasetSpec(openml=8), workspace)


def test_every_offline_data_set_has_its_counts(workspace):
    for entry in (each for each in entries() if each.bundled):
        dataset = ingest(DatasetSpec(catalogue=entry.full_name), workspace)
        assert dataset.rows == sum(entry.counts.values())


def test_the_papers_data_sets_match_their_manifest(data_dir, workspace):
    manifest = pd.read_csv(data_dir / "manifest.csv", dtype="str")
    assert len(manifest) == 27
    for row in manifest.itertuples():
        dataset = ingest(DatasetSpec(catalogue=row.name), workspace, row.suite, data_dir)
        counts = {c: int(n) for c, n in (pair.split(":") for pair in row.class_counts.split(";"))}
        assert dataset.rows == int(row.rows)
        assert len(dataset.columns) == int(row.features) + (row.name == "splice")
        if row.suite == "fsvm":
            assert dataset.classes[dataset.positive] == counts[row.positive_label]
        else:
            assert dataset.classes == counts


def test_a_file_with_other_counts_is_refused(workspace, tmp_path):
    (tmp_path / "whmboost").mkdir()
    (tmp_path / "whmboost" / "wine.dat").write_bytes(ARFF)
    with pytest.raises(InputError, match="should count"):
        ingest(DatasetSpec(catalogue="wine"), workspace, data_dir=tmp_path)


def test_a_shared_name_needs_its_suite():
    assert look_up("satimage", "fsvm").positive == "4"
    with pytest.raises(InputError, match="'whmboost/satimage', 'fsvm/satimage'"):
        look_up("satimage", "bundled")


def test_a_question_mark_ends_an_address_but_not_a_path():
    assert DatasetSpec(path="fraud?/claims.csv.gz").title == "claims"
    assert DatasetSpec(url="http://127.0.0.1/claims.csv?a=b/c", sha256="0" * 64).title == "claims"
