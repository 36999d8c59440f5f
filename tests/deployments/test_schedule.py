"""A schedule over ten minutes of faults, with the servers that it shares with `ui`."""

import os
import signal
import time
from contextlib import suppress
from datetime import UTC, datetime

import httpx
import psutil
import pytest
from live import OBEDIENT, assert_all_gone, query, serving, start, states

from helpers import claims, skewbench, wait_for

pytestmark = pytest.mark.slow
STUDY = 'datasets = ["claims.csv"]\nmethods = ["mine.py:Model"]\n[splitting]\nrepeats = 2\n'
SCHEDULE = ["schedule", "often.toml", "--cron", "* * * * *", "--jobs", "1"]


@pytest.fixture
def folder(tmp_path):
    claims().to_csv(tmp_path / "claims.csv", index=False)
    (tmp_path / "often.toml").write_text(STUDY)
    (tmp_path / "mine.py").write_text(OBEDIENT)
    return tmp_path


def assert_the_next_due_run_completes(folder):
    due = f"{datetime.fromtimestamp(time.time() + 60, UTC):%Y-%m-%d %H:%M}"
    ended = (
        f"select state_name from flow_run where expected_start_time like '{due}%' "
        "and state_type not in ('SCHEDULED', 'PENDING', 'RUNNING')"
    )
    assert wait_for(lambda: query(folder / ".skewbench/prefect/prefect.db", ended)) == ["Completed"]


def wait_until_a_fit_hangs(folder, seed):
    (folder / "fitting").unlink(missing_ok=True)
    (folder / "pause").write_text("600")
    claims(seed=seed).to_csv(folder / "claims.csv", index=False)
    wait_for((folder / "fitting").exists)
    wait_for(lambda: all("RUNNING" in each for each in states(folder)))
    (folder / "pause").unlink()


def served(folder):
    (schedule := start(folder, *SCHEDULE)).addresses()
    return schedule


def test_a_run_that_comes_due_while_the_command_starts_is_run_once(folder):
    due = datetime.fromtimestamp(time.time() + 3, UTC)
    daily = f"{due.minute} {due.hour} * * * {due.second}"
    schedule = start(folder, "schedule", "often.toml", "--cron", daily, "--timezone", "UTC")
    wait_for(lambda: ": Completed." in schedule.said())

    (runner, *_) = (each for each in schedule.family() if "runner" in each.cmdline()[-1])
    os.killpg(os.getpgid(runner.pid), signal.SIGKILL)
    again = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S}"
    database, made = folder / ".skewbench/prefect/prefect.db", f"created > '{again}'"
    wait_for(lambda: query(database, f"select id from flow_run where {made}"))
    past = f"select state_name from flow_run where expected_start_time < '{again}'"
    assert query(database, past) == ["Completed"]


def test_ten_cycles_with_a_restart_of_ui_a_kill_of_everything_and_a_prune(folder):
    ui = start(folder, "ui")
    addresses = ui.addresses()
    schedule = served(folder)
    assert schedule.addresses() == addresses
    assert_the_next_due_run_completes(folder)
    second = skewbench(*SCHEDULE, cwd=folder)
    assert second.returncode == 2 and "Stop that first" in second.stderr

    ui.send_signal(signal.SIGINT)
    assert ui.wait(30) == 0
    ui = start(folder, "ui")
    assert ui.addresses() == addresses
    assert_the_next_due_run_completes(folder)

    wait_until_a_fit_hangs(folder, seed=1)
    for process in (everything := [*ui.family(), *schedule.family(), *serving(folder)]):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    assert_all_gone(everything, 5)
    schedule = served(folder)
    assert schedule.addresses() == addresses
    assert_the_next_due_run_completes(folder)
    assert ": Crashed." in schedule.said() and "KILLED" in states(folder)[2]

    pruned = skewbench("prune", "--keep-runs", "1", cwd=folder)
    assert pruned.returncode == 0 and "Deleted 0" not in pruned.stdout
    assert_the_next_due_run_completes(folder)

    # The command alone, whose run and servers must go with it; and a run comes due meanwhile.
    wait_until_a_fit_hangs(folder, seed=2)
    family = schedule.family()
    schedule.kill()
    assert_all_gone(family, 10)
    time.sleep(63 - time.time() % 60)
    schedule = served(folder)
    assert_the_next_due_run_completes(folder)
    assert "Skipped " in schedule.said()

    ui = start(folder, "ui")
    ui.addresses()
    while 1 + sum(map(states(folder)[0].count, ("COMPLETED", "CRASHED"))) < 10:  # one was skipped
        assert_the_next_due_run_completes(folder)
    family = [*ui.family(), *schedule.family()]
    schedule.send_signal(signal.SIGINT)
    assert schedule.wait(40) == 0 and "Traceback" not in schedule.said()
    assert httpx.get(
        f"{addresses[0]}/runs", headers={"accept": "text/html"}, follow_redirects=True
    ).is_success
    ui.send_signal(signal.SIGINT)
    assert_all_gone(family, 10)
    assert not {"PENDING", "RUNNING"} & {state for each in states(folder) for state in each}
