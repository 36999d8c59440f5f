"""Run as a program: Prefect's runner, for the schedule on its standard input."""

import sys

from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.deployments.runner import EntrypointType
from prefect.schedules import Cron

from skewbench.deployments.schedule import Schedule
from skewbench.flows import benchmark

if __name__ == "__main__":
    schedule = Schedule.model_validate_json(sys.stdin.read())
    benchmark.serve(
        name=schedule.name,
        schedule=Cron(schedule.cron, timezone=schedule.timezone),
        parameters=schedule.parameters,
        global_limit=ConcurrencyLimitConfig(
            limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW
        ),
        entrypoint_type=EntrypointType.MODULE_PATH,
        print_starting_message=False,
    )
