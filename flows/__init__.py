"""The Prefect flows."""

import skewbench.tasks  # noqa: F401  (turns telemetry off, which must precede Prefect's import)
from skewbench.flows.pipeline import benchmark

__all__ = ["benchmark"]
