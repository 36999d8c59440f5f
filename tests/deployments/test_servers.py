import httpx
import pytest
from prefect import get_client
from prefect.states import Running

from skewbench.deployments.session import prefect_session
from skewbench.flows import benchmark, prefect_records


@pytest.mark.slow
def test_a_new_workspace_copies_a_database_that_holds_nothing_of_another(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with prefect_session(tmp_path / "first") as api:
        httpx.post(f"{api}/flows/", json={"name": "private"}).raise_for_status()
    (kept,) = (tmp_path / "cache" / "skewbench").glob("*.db")
    written = kept.stat().st_mtime_ns
    with prefect_session(tmp_path / "second") as api:
        assert httpx.post(f"{api}/flows/count").json() == 0
    assert kept.stat().st_mtime_ns == written


@pytest.mark.slow
def test_a_run_killed_before_it_wrote_its_record_is_closed(workspace, tmp_path, monkeypatch):
    with prefect_session(workspace.root), get_client(sync_client=True) as client:
        runs = [
            client.create_flow_run(benchmark, parameters={"workspace": str(root)}, state=Running())
            for root in (workspace.root, tmp_path / "another")
        ]

        def states_after_closing():
            prefect_records.close_dead_flow_runs(workspace)
            return [client.read_flow_run(run.id).state_name for run in runs]

        assert states_after_closing() == ["Running", "Running"]
        monkeypatch.setattr(prefect_records, "_SECONDS_TO_BEGIN_A_RECORD", 0)
        assert states_after_closing() == ["Crashed", "Running"]
