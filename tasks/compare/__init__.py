"""Ranks, tests and the verdict; and what changed since the last run."""
