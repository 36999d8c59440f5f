"""The names of columns."""

from collections.abc import Iterable, Mapping

from skewbench.tasks.errors import InputError, listing
from skewbench.tasks.values.text import column_name


def unnamed(place: int) -> str:
    """The name of a column that has none."""
    return f"column_{place + 1}"


def find_column(
    name: str, columns: Iterable[str], other_names: Mapping[str, str] | None = None
) -> str | None:
    """The column of this name, or else the only one that is so called in another case or row."""
    name = column_name(name)
    called = [(column, column) for column in columns], [*(other_names or {}).items()]
    for fold in (str, str.casefold):
        for pairs in called:
            found = {column for column, other in pairs if fold(other) == fold(name)}
            if len(found) > 1:
                raise InputError(
                    f"{name!r} could mean any of the columns {listing(sorted(found))}."
                )
            if found:
                return found.pop()
    return None
