"""Errors that are the user's to fix."""

import difflib
import re
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message names the cause, and is shown without a traceback."""


class NoTarget(InputError):
    """It is not clear which column is the label."""


class DownloadFailed(InputError):
    """A download that may succeed if it is tried again."""


class InputWarning(UserWarning):
    """Input that was used, but may not be what the user meant."""


class TrackingFailed(RuntimeError):
    """MLflow could not be read or written. The message holds no password."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest valid one."""
    by_folded = {each.casefold(): each for each in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=0)
    advice = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    return InputError(f"Unknown {kind} {name!r}.{advice}")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(names: Iterable[object], most: int = 8) -> str:
    """Names for a message, cut short if there are many."""
    quoted = [repr(name) for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" * (len(quoted) > most))


def printable(text: str) -> str:
    """Without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)
