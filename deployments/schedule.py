"""Serving a study on a cron schedule."""

import os
import re
from typing import Any
from zoneinfo import available_timezones

from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import EntrypointType
from prefect.schedules import Cron, Schedule
from tzlocal import get_localzone_name

from skewbench.flows import benchmark
from skewbench.tasks.errors import InputError, unknown


def cron_schedule(cron: str, timezone: str | None) -> Schedule:
    zone = timezone or get_localzone_name() or "UTC"
    if zone not in available_timezones():
        raise unknown("time zone", zone, available_timezones())
    try:
        CronSchedule(cron=cron)
    except ValueError:
        raise InputError(f"{cron!r} is not a cron expression, such as '0 6 * * 1'.") from None
    return Cron(cron, timezone=zone)


def serve(name: str, schedule: Schedule, parameters: dict[str, Any], api_url: str) -> None:
    """Until interrupted. A run that comes due while the last is still going is cancelled."""
    os.environ["PREFECT_API_URL"] = api_url  # each run is a process of its own
    benchmark.serve(
        name=re.sub(r"[/%&><]", "-", name),
        schedule=schedule,
        parameters=parameters,
        global_limit=ConcurrencyLimitConfig(
            limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW
        ),
        entrypoint_type=EntrypointType.MODULE_PATH,
        print_starting_message=False,
    )
