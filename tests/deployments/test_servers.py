import httpx
import pytest

from skewbench.deployments.session import prefect_session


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
