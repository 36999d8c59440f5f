"""Run as a program: Prefect's runner, for the schedule on its standard input."""

import asyncio
import sys
from uuid import UUID

from skewbench.tasks.processes import collect_garbage_rarely

collect_garbage_rarely()  # each run's process imports this module first


def main() -> None:
    from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
    from prefect.deployments.runner import EntrypointType
    from prefect.runner import Runner
    from prefect.schedules import Cron

    from skewbench.deployments.schedule import Schedule
    from skewbench.deployments.scheduled_runs import schedule_from
    from skewbench.flows import benchmark

    schedule = Schedule.model_validate_json(sys.stdin.read())
    # A run fetched ahead of its time could be cancelled for one that ends before it is due.
    runner = Runner(schedule.name, query_seconds=3, prefetch_seconds=0)
    deployment = runner.add_flow(
        benchmark,
        name=schedule.name,
        schedule=Cron(schedule.cron, timezone=schedule.timezone),
        parameters=schedule.parameters,
        concurrency_limit=ConcurrencyLimitConfig(
            limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW
        ),
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    assert isinstance(deployment, UUID)
    schedule_from(schedule.since, deployment)
    asyncio.run(runner.start())


if __name__ == "__main__":
    main()
