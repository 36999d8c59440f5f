"""Making a complete table of one metric's scores, and saying what that left out.

A method that lacks some of a data set's splits, or failed on all of them, is not ranked, so that
it changes no other method's figures. One that was never run on a data set is a lesser matter: up
to a quarter of the data sets (or one) are left out for its sake.
"""

from collections.abc import Collection
from typing import NamedTuple

import pandas as pd

from skewbench.tasks.errors import listing


class Complete(NamedTuple):
    by_split: pd.DataFrame  # indexed by data set and split, with a column for each method
    left_out: list[str]


def split_table(scores: pd.DataFrame, methods: list[str]) -> pd.DataFrame:
    """`scores` has dataset, method, split and score, in which NaN is a gap."""
    table = scores.pivot(index=["dataset", "split"], columns="method", values="score")
    table = table.reindex(columns=methods).dropna(how="all")
    return table.reindex(scores["dataset"].unique(), level=0)


def complete_table(
    scores: pd.DataFrame, methods: list[str], failed: Collection[tuple[str, str]] = ()
) -> Complete:
    """`failed` holds each data set and method with a failed trial."""
    table = split_table(scores, methods)
    if table.empty or table.notna().all(axis=None):
        return Complete(_laid_out_anew(table), [])
    table = pd.concat(_on_fullest_splits(own) for _, own in table.groupby(level=0, sort=False))
    counts = table.groupby(level=0, sort=False).count()
    is_gap = counts.lt(counts.max(axis=1), axis=0)
    has_failed = [[(dataset, method) in failed for method in methods] for dataset in counts.index]
    is_fault = is_gap & ((counts > 0) | pd.DataFrame(has_failed, counts.index, counts.columns))
    n_gaps = is_gap.sum()
    is_absent = (n_gaps > max(1, len(is_gap) / 4)) | (n_gaps == len(is_gap))
    # If every method has a fault, the data sets without any are all there is to rank on.
    is_out = is_absent if (is_absent | is_fault.any()).all() else is_absent | is_fault.any()
    notes = [_why_unranked(method, counts, is_gap) for method in counts.columns[is_out]]
    table, is_gap = table.loc[:, ~is_out], is_gap.loc[:, ~is_out]
    notes += [
        f"{dataset!r} is left out: it has no score for {listing(gaps.index[gaps])}"
        f"{' on some splits' * bool(counts.loc[dataset, gaps.index[gaps]].any())}."
        for dataset, gaps in is_gap.iterrows()
        if gaps.any()
    ]
    table = table.drop(is_gap.index[is_gap.any(axis=1)], level=0)
    return Complete(_laid_out_anew(table), notes)


def _laid_out_anew(table: pd.DataFrame) -> pd.DataFrame:
    """Or the order of its sums, and so their last bits, would show what was dropped."""
    return pd.DataFrame(table.to_numpy().tolist(), table.index, table.columns)


def _on_fullest_splits(table: pd.DataFrame) -> pd.DataFrame:
    """A data set's splits are those of the method that completed the most."""
    return table.dropna(subset=[table.count().idxmax()])


def _why_unranked(method: str, counts: pd.DataFrame, is_gap: pd.DataFrame) -> str:
    where = counts.index[is_gap[method]]
    own, wanted = counts.loc[where, method].sum(), counts.loc[where].max(axis=1).sum()
    splits = f"{wanted - own} of the {wanted} splits of " * bool(own)
    return f"{method!r} is not ranked: it lacks scores on {splits}{listing(where)}."
