"""What is wrong around a run, said in a line and without a traceback."""

import os
import signal
import socket
import subprocess

import httpx
import pytest
from live import OBEDIENT, assert_all_gone, query, serving, start, states

from helpers import claims, skewbench, wait_for
from skewbench.cli import main
from skewbench.deployments.servers import PrefectServer
from skewbench.deployments.session import prefect_session
from skewbench.tasks.errors import InputError
from skewbench.tasks.track.addresses import free_port, port_of
from skewbench.tasks.workspace import Workspace, write_atomically

RUN = ["run", "claims.csv", "--methods", "mine.py:Model", "--repeats", "2", "--jobs", "1"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    claims().to_csv("claims.csv", index=False)
    (tmp_path / "mine.py").write_text(OBEDIENT)
    return tmp_path


def test_a_damaged_prefect_database_is_named_with_its_remedy(folder, capsys):
    write_atomically(folder / ".skewbench/prefect/prefect.db", b"damaged" * 1000)
    assert main(RUN) == 2
    assert "prefect.db is damaged. It holds only Prefect's history" in capsys.readouterr().err


def test_compare_never_overwrites_its_input(folder, capsys):
    write_atomically(scores := folder / "tables/scores.csv", text := b"dataset,a,b\nx,1,2\ny,1,3\n")
    assert main(["compare", str(scores), "--out", str(folder)]) == 2
    assert "could overwrite" in capsys.readouterr().err and scores.read_bytes() == text


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mlflow.db", "prefect/prefect.db"])
def test_a_database_that_a_kill_left_half_made_is_made_again(folder, monkeypatch, name):
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
    database, ui = folder / ".skewbench" / name, start(folder, "ui")
    wait_for(database.exists)
    for process in (everything := [*ui.family(), *serving(folder)]):
        process.kill()
    assert_all_gone(everything, 5)
    # As when a migration has made its table, and has yet to record that it did.
    query(database, "create table if not exists alembic_version (half)")
    query(database, "create table if not exists flow (half)")
    query(database, "create table if not exists experiments (half)")
    done = skewbench(*RUN, cwd=folder)
    assert done.returncode == 0, done.stderr
    assert states(folder)[::2] == (["COMPLETED"], ["FINISHED"] * 2)


@pytest.mark.slow
def test_a_damaged_mlflow_database_is_named_and_its_remedy_works(folder):
    write_atomically(store := folder / ".skewbench/mlflow.db", b"damaged" * 1000)
    for arguments, status in [(RUN, 0), (["ui"], 2), (["prune"], 1)]:
        done = skewbench(*arguments, cwd=folder)
        said = done.stdout + done.stderr
        assert done.returncode == status and "Traceback" not in said
        assert "mlflow.db is damaged. Stop skewbench and move it away" in said
    store.unlink()
    start(folder, "ui").addresses()
    assert states(folder)[2] == ["FINISHED"] * 2


@pytest.mark.slow
def test_a_full_disk_is_named_and_the_next_run_goes_on(folder):
    (disk := folder / ".skewbench").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", disk]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a small file system cannot be mounted")
    try:
        (folder / "pause").write_text("3")
        process = start(folder, *RUN)
        wait_for((folder / "fitting").exists)
        with pytest.raises(OSError, match="No space"):
            (disk / "ballast").write_bytes(bytes(40 * 2**20))
        assert process.wait(200) == 1
        for said in (process.said(), skewbench(*RUN, cwd=folder).stderr):
            assert "No space left on the disk of" in said and "Traceback" not in said
        (disk / "ballast").unlink()
        assert skewbench(*RUN, cwd=folder).returncode == 0
        assert not any("RUNNING" in each for each in states(folder))
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.slow
def test_a_prefect_server_that_wants_a_password(folder, monkeypatch):
    monkeypatch.setenv("PREFECT_SERVER_API_AUTH_STRING", "me:hunter2")
    with PrefectServer(Workspace.open("team")).in_use() as server:
        server.wait()
        monkeypatch.setenv("PREFECT_API_URL", f"{server.url}/api")
        done = skewbench(*RUN, cwd=folder)
        assert done.returncode == 2 and "Traceback" not in done.stderr
        assert "wants a password" in done.stderr and "PREFECT_API_AUTH_STRING" in done.stderr
        monkeypatch.setenv("PREFECT_API_AUTH_STRING", "me:hunter2")
        assert skewbench(*RUN, cwd=folder).returncode == 0


@pytest.mark.slow
def test_a_proxy_is_not_asked_for_the_workspaces_own_server(folder):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        names = ["http_proxy", "https_proxy", "HTTP_PROXY", "ALL_PROXY"]
        proxies = dict.fromkeys(names, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        exempt = {"no_proxy": "intranet.example", "NO_PROXY": ""}
        assert skewbench(*RUN, cwd=folder, env=os.environ | proxies | exempt).returncode == 0
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()
    assert set(states(folder)[1]) == {"COMPLETED"}


@pytest.mark.slow
def test_ui_joins_a_run_and_a_server_that_dies_comes_back_on_its_port(folder):
    (folder / "pause").write_text("600")
    run = start(folder, *RUN)
    wait_for((folder / "fitting").exists)
    prefect, _ = (ui := start(folder, "ui")).addresses()
    assert httpx.get(f"{prefect}/ui-settings").json()["available_uis"]
    refused = skewbench("ui", "--prefect-port", free_port(), cwd=folder)
    assert refused.returncode == 2 and f"in use at {prefect}" in refused.stderr
    run.send_signal(signal.SIGINT)
    run.wait(10)
    assert httpx.get(f"{prefect}/api/health").is_success

    for process in serving(folder):
        if "prefect_launcher" in " ".join(process.cmdline()[:4]):
            process.kill()
    wait_for(lambda: "starting again" in ui.said())
    with prefect_session(folder / ".skewbench") as api:
        assert api == f"{prefect}/api"
    servers = serving(folder)
    ui.kill()
    assert_all_gone(servers, 5)


@pytest.mark.slow
def test_a_server_moves_if_its_port_is_taken_but_not_from_one_that_was_asked_for(workspace):
    with socket.create_server(("127.0.0.1", taken := port_of(workspace, "prefect"))):
        with (
            pytest.raises(InputError, match="is taken"),
            prefect_session(workspace.root, port=taken),
        ):
            pass
        with prefect_session(workspace.root) as api:
            assert str(taken) not in api and str(port_of(workspace, "prefect")) in api
            (workspace.root / "locks/prefect-host").write_text("elsewhere")
            with pytest.raises(InputError, match="on elsewhere"), prefect_session(workspace.root):
                pass
