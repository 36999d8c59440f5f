"""What the stages' Prefect tasks have in common."""

from collections.abc import Callable
from typing import Any, cast

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.utilities.annotations import quote


def quoted[Result](value: Result) -> Result:
    """For a large argument, every part of which Prefect would otherwise search for futures."""
    return cast(Result, quote(value))


def stage[**Parameters, Result](
    run_name: str, **options: Any
) -> Callable[[Callable[Parameters, Result]], Task[Parameters, Result]]:
    """A named task. The workspace decides what is reused, so Prefect neither hashes nor keeps."""
    return task(task_run_name=run_name, cache_policy=NO_CACHE, persist_result=False, **options)
