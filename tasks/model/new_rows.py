"""Reading new rows by the rules of training. No row has a say in how another is read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from skewbench.tasks.errors import InputError, counted, listing, unknown
from skewbench.tasks.model.encoder import TableEncoder
from skewbench.tasks.model.encoding import Categories
from skewbench.tasks.records.dataset import Kind, Notation, ReadingRules
from skewbench.tasks.values.cells import read_cells, stored_numbers
from skewbench.tasks.values.columns import convert
from skewbench.tasks.values.names import find_column, unnamed
from skewbench.tasks.values.text import NONE, column_name

_MANY = 0.5  # of the rows


@dataclass(frozen=True)
class NewRows:
    raw: pd.DataFrame  # all columns as given, with the model's own under its names
    typed: pd.DataFrame  # the model's columns, indexed by the rows' numbers in messages
    remarks: list[str]


def read_new_rows(
    rows: pd.DataFrame, encoder: TableEncoder, rules: ReadingRules, stated: Notation
) -> NewRows:
    raw = with_model_names(rows, rules)
    is_numbered = raw.index.is_unique and raw.index.nlevels == 1
    numbered = raw if is_numbered else raw.reset_index(drop=True)
    overrides = {
        name: value for name in ("decimal", "date_order") if (value := getattr(stated, name))
    }
    columns, remarks = {}, list[str]()
    for (name, kind), part in zip(encoder.kinds.items(), encoder.parts_, strict=True):
        notation = rules.notations[name].model_copy(update=overrides)
        cells = _typed(numbered[name], Kind(kind), notation)
        remarks += _remark_on_blanks(cells, notation, rules.blank_shares.get(name, 0))
        columns[name] = cells = _with_gap(cells, notation.gap)
        if isinstance(part, Categories):
            remarks += _remark_on_unseen(cells.dropna(), part)
    return NewRows(raw, pd.DataFrame(columns, numbered.index, copy=False), remarks)


def with_model_names(rows: pd.DataFrame, rules: ReadingRules) -> pd.DataFrame:
    names = [_as_in_a_file(name, rules) for name in rows.columns]
    if rows.columns.dtype.kind in "iu" and not set(names) >= set(rules.notations):
        rows = _without_blank_end(rows, len(rules.columns))
        names = _by_place(rows.shape[1], rules)
    found = {name: _find(name, names, rules) for name in rules.notations}
    if missing := [name for name, given in found.items() if given is None]:
        spare = [name for name in names if name not in found.values()]
        hint = str(unknown("column", missing[0], spare)).partition(". ")[2]
        raise InputError(f"The model needs the column {listing(missing)}. {hint}".strip())
    # pandas reads a second column of the same name as name.1.
    renumbered = {
        name.removesuffix(".1")
        for name in {*names} - {*rules.columns, *found}
        if name.endswith(".1")
    }
    doubled = {*pd.Index(names)[pd.Index(names).duplicated()], *renumbered}
    if twice := [given for given in found.values() if given in doubled]:
        raise InputError(f"More than one column is called {listing(twice)}.")
    ours = {given: name for name, given in found.items()}
    return rows.set_axis([ours.get(name, name) for name in names], axis=1)


def _as_in_a_file(label: object, rules: ReadingRules) -> str:
    name = column_name(label)
    blank = re.fullmatch(r"Unnamed: (\d+)", name)
    return unnamed(int(blank[1])) if blank and name not in rules.notations else name


def _find(name: str, names: list[str], rules: ReadingRules) -> str | None:
    if name in names:
        return name
    # A column that training knew by this very name cannot stand in for another.
    free = [each for each in names if each not in rules.columns and each not in rules.notations]
    other = rules.other_names.get(name, name)
    is_own = list(rules.other_names.values()).count(other) == 1
    return find_column(name, free) or (find_column(other, free) if is_own else None)


def _without_blank_end(rows: pd.DataFrame, width: int) -> pd.DataFrame:
    beyond = rows.iloc[:, width:]
    return (
        rows.iloc[:, :width] if width and (beyond.isna() | (beyond == "")).all(axis=None) else rows
    )


def _by_place(width: int, rules: ReadingRules) -> list[str]:
    """Rows without names have all of training's columns, or all but the label, or the model's."""
    if not (rules.columns or rules.has_header):  # format 1 kept no list of its table's columns
        placed = [unnamed(place) for place in range(width)]
        if set(placed) >= set(rules.notations):
            return placed
    unlabelled = [name for name in rules.columns if name != rules.target]
    for names in (rules.columns, unlabelled, list(rules.notations)):
        if len(names) == width:
            return names
    raise InputError(
        f"The rows have no names and {counted(width, 'column')}, but the model needs "
        f"{len(rules.notations)}: {listing(rules.notations)}."
    )


def _typed(column: pd.Series, kind: Kind, notation: Notation) -> pd.Series:
    try:
        return read_cells(column, kind, notation)
    except TypeError:
        raise InputError(
            f"The column {column.name!r} holds lists or records, not single values."
        ) from None
    except InputError:
        if notation.is_firm:
            raise
        return convert(column, kind, notation)


def _with_gap(cells: pd.Series, gap: str | None) -> pd.Series:
    if gap is None:
        return cells
    if not gap:
        return cells.mask(cells == NONE)
    return cells.cat.set_categories(cells.cat.categories.union([gap])).fillna(gap)


def _remark_on_blanks(cells: pd.Series, notation: Notation, usual: float) -> Iterator[str]:
    n_blank = int(cells.isna().sum())
    if n_blank > (usual + _MANY) * len(cells) or (0 < n_blank == len(cells) and usual < _MANY):
        blank = f"{cells.name!r} is blank in {n_blank:,} of {counted(len(cells), 'row')}"
        if notation.gap:
            yield f"{blank}, which is read as {notation.gap!r}."
        else:
            yield f"{blank}, against {usual:.0%} in training. The predictions may be worse."


def _remark_on_unseen(cells: pd.Series, known: Categories) -> Iterator[str]:
    unseen = cells[known.places(cells) < 0]
    if len(unseen) > _MANY * len(cells):
        yield (
            f"{cells.name!r} has values that training never saw, such as {unseen.iloc[0][:60]!r}, "
            f"in {counted(len(unseen), 'row')}. The predictions may be worse."
        )


def refuse_lost_thousands(new: NewRows, rules: ReadingRules) -> None:
    """pandas, and so MLflow's server, reads 9.500 as 9.5 before the model sees it."""
    for name, span in ((name, each.thousands) for name, each in rules.notations.items()):
        if span is None:
            continue
        size = stored_numbers(new.raw[name].set_axis(new.typed.index)).abs()
        is_odd = (size < span.least) | (span.is_whole & (size % 1 > 0))
        fits_whole = (1000 * size).between(span.least / 2, span.most * 2)
        if len(lost := size[is_odd & fits_whole & size.between(1, 1000, "left")]):
            raise InputError(
                f"In row {lost.index[0]}, column {name!r} holds the number {lost.iloc[0]:g}, but "
                f"training wrote {1000 * lost.iloc[0]:.0f} as {lost.iloc[0]:.3f}. Give the cell as "
                "text, or as the number that is meant."
            )
