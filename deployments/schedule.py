"""Serving a study on a cron schedule."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from zoneinfo import available_timezones

import httpx
import psutil
from prefect.client.schemas.schedules import CronSchedule
from pydantic import Field
from tzlocal import get_localzone_name

from skewbench.deployments.scheduled_runs import ScheduledRuns
from skewbench.tasks.errors import InputError, unknown
from skewbench.tasks.folders import file_name
from skewbench.tasks.processes import SupervisedProcess
from skewbench.tasks.records.base import Record
from skewbench.tasks.workspace import Workspace

_WATCH_SECONDS, _STOPPING_SECONDS = 5, 20


def _start_of_command() -> datetime:
    return datetime.fromtimestamp(psutil.Process().create_time(), UTC)


class Schedule(Record):
    study: str
    cron: str
    timezone: str
    parameters: dict[str, Any]
    since: datetime = Field(default_factory=_start_of_command)  # runs due earlier are skipped

    @property
    def name(self) -> str:
        """That of its deployment."""
        return re.sub(r"[/%&><]", "-", self.study).removesuffix(".py")


def checked_timezone(cron: str, timezone: str | None) -> str:
    zone = timezone or get_localzone_name() or "UTC"
    if zone not in available_timezones():
        raise unknown("time zone", zone, available_timezones())
    try:
        CronSchedule(cron=cron)
    except ValueError:
        raise InputError(f"{cron!r} is not a cron expression, such as '0 6 * * 1'.") from None
    return zone


@contextmanager
def served_alone(schedule: Schedule, workspace: Workspace) -> Iterator[None]:
    """A second command would replace the first one's schedule, and pause it on leaving."""
    if workspace.is_locked(lock := f"schedule-{file_name(schedule.name)}"):
        raise InputError(f"{schedule.study} is on a schedule in this workspace. Stop that first.")
    with workspace.lock(lock):
        yield


def serve(schedule: Schedule, workspace: Workspace, api: str, tell: Callable[[str], None]) -> None:
    """Until interrupted, telling how each run ends. The runner is started again if it stops."""
    runs = ScheduledRuns(schedule.name, schedule.since, workspace, tell)
    log = workspace.root / "schedules" / f"{file_name(schedule.name)}.log"
    while True:
        try:
            runs.recover()
            with _runner(schedule, api, log) as runner:
                while runner.poll() is None:
                    time.sleep(_WATCH_SECONDS)
                    with suppress(httpx.HTTPError):  # the runner stops if it lasts
                        runs.tell_of_endings()
            tell(f"Prefect's runner stopped, and is starting again; see {log}.")
        except httpx.HTTPError:
            tell("No run can start, since Prefect's server is failing. Trying again in a minute.")
            time.sleep(60)
        except KeyboardInterrupt:
            with suppress(httpx.HTTPError):
                runs.close_abandoned()
            raise


@contextmanager
def _runner(schedule: Schedule, api: str, log: Path) -> Iterator[subprocess.Popen]:
    """In a process group of its own, so that its runs end with this process, however that ends."""
    log.parent.mkdir(exist_ok=True)
    with log.open("a") as output:
        child = SupervisedProcess(
            [sys.executable, "-P", "-m", f"{__package__}.runner"],
            env=os.environ | {"PREFECT_API_URL": api},
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
        )
    try:
        assert child.process.stdin is not None
        with child.process.stdin as pipe:
            pipe.write(schedule.model_dump_json().encode())
        yield child.process
    finally:
        child.stop(_STOPPING_SECONDS)
