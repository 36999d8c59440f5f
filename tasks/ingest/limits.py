"""The largest input that is accepted."""

from skewbench.tasks.errors import InputError

LIMITS = {
    "bytes unpacked": 2_000_000_000,
    "rows": 5_000_000,
    "columns": 10_000,
    "cells": 250_000_000,
    "classes": 100,
}


def check_limit(what: str, count: int) -> None:
    if count > LIMITS[what]:
        raise InputError(f"It has more than the limit of {LIMITS[what]:,} {what}.")


def check_shape(rows: int, columns: int) -> None:
    check_limit("rows", rows)
    check_limit("columns", columns)
    check_limit("cells", rows * columns)
