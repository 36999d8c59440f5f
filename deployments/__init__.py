"""Schedules, the workspace's own servers, and the built-in studies."""

import skewbench.tasks  # noqa: F401  (turns telemetry off, which must precede Prefect's import)
