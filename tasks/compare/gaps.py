"""Making a complete table of one metric's scores, and saying what that left out.

A method is left out if it lacks scores on more than a quarter of the data sets (and on more than
one), or on all. Data sets that still have a gap are then left out. Within a data set, only the
splits that every method completed count, unless a method completed fewer than half of them.
"""

from typing import NamedTuple

import pandas as pd

from skewbench.tasks.errors import listing


class Complete(NamedTuple):
    by_split: pd.DataFrame  # indexed by data set and split, with a column for each method
    left_out: list[str]


def complete_table(scores: pd.DataFrame, methods: list[str]) -> Complete:
    """`scores` has dataset, method, split and score, in which NaN is a gap."""
    table = scores.pivot(index=["dataset", "split"], columns="method", values="score")
    table = table.reindex(columns=methods).dropna(how="all")
    table = table.reindex(scores["dataset"].unique(), level=0)
    if table.empty:
        return Complete(table, [])
    coverage = table.notna().groupby(level=0, sort=False).mean()
    is_gap, notes = coverage < 0.5, []
    n_gaps = is_gap.sum()
    absent = n_gaps.index[(n_gaps > max(1, len(is_gap) / 4)) | (n_gaps == len(is_gap))]
    for method in absent:
        where = listing(is_gap.index[is_gap[method]])
        notes.append(f"{method!r} is not ranked: it lacks scores on {where}.")
    table, is_gap = table.drop(columns=absent), is_gap.drop(columns=absent)
    for dataset, gaps in is_gap.iterrows():
        if gaps.any():
            notes.append(
                f"{dataset!r} is left out: it has no score for {listing(gaps.index[gaps])}."
            )
            table = table.drop(dataset, level=0)
        elif len(partial := table.columns[coverage.loc[dataset, table.columns] < 1]):
            notes.append(
                f"On {dataset!r}, only splits that all methods completed count; "
                f"some are missing for {listing(partial)}."
            )
    return Complete(table.dropna(), notes)
