"""Which columns are learned from, and which decide the splits."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from skewbench.algorithms.arrays import Ints
from skewbench.tasks.errors import InputError, counted, listing
from skewbench.tasks.ingest import copies, identifiers
from skewbench.tasks.ingest.labels import class_counts
from skewbench.tasks.ingest.leaks import find_leaks
from skewbench.tasks.ingest.threads import by_column
from skewbench.tasks.records.base import digest
from skewbench.tasks.records.dataset import Finding, Kind
from skewbench.tasks.study import DatasetSpec
from skewbench.tasks.values.groups import TIED_ROWS, group_numbers

_LEAST_ROWS = 20  # in fewer, any column may look like a leak
_SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Roles:
    features: list[str]
    group: str | None
    time: str | None
    tied_rows: Ints | None  # if there are copies: a number shared by rows that must stay together
    findings: list[Finding]
    rows_digest: str

    @property
    def has_copies(self) -> bool:
        return self.tied_rows is not None

    @property
    def identifiers(self) -> list[str]:
        found = [
            name for each in self.findings if each.kind == "identifier" for name in each.columns
        ]
        return [*found, *filter(None, [self.group])]

    def needed(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The columns that splitting and training use."""
        names = {*self.features, self.group, self.time}
        needed = frame[[name for name in frame if name in names]]
        return needed.assign(**{TIED_ROWS: self.tied_rows}) if self.has_copies else needed


def assign_roles(
    frame: pd.DataFrame,
    kinds: dict[str, Kind],
    labels: pd.Series,
    merged: pd.Series,
    spec: DatasetSpec,
    unused: Collection[str],
    known_leaks: Collection[str],
) -> Roles:
    """`merged` is the labels once the positive class is set against the rest."""
    aside = {spec.group, spec.time, *spec.drop, *unused} - set(spec.keep)
    candidates = {name: kind for name, kind in kinds.items() if name not in aside}
    findings = _suspects(frame, candidates, labels, merged, spec)
    found = {name for finding in findings for name in finding.columns}
    if rest := [name for name in known_leaks if name in candidates and name not in found]:
        findings.append(
            Finding(kind="leak", message=f"{listing(rest)} reveals the class.", columns=rest)
        )
    findings = [
        Finding(
            kind=each.kind, message=f"{each.message} Left out; --keep restores it.", columns=out
        )
        for each in findings
        if (out := [name for name in each.columns if name not in spec.keep])
    ]
    left_out = {name for finding in findings for name in finding.columns}
    features = [name for name in candidates if name not in left_out]
    if not features:
        reasons = [finding.message for finding in findings]
        raise InputError(
            " ".join([f"No column is left to learn from, beside {labels.name!r}.", *reasons])
        )

    group = next((each.columns[0] for each in findings if each.kind == "group"), spec.group)
    codes = merged.cat.reorder_categories(list(class_counts(merged))).cat.codes.to_numpy(np.int64)
    hashes, tied = copies.row_hashes(frame[features], kinds), None
    labelled = np.sort(copies.rehashed(hashes, codes))
    if n_repeats := int((np.diff(labelled) == 0).sum()):
        if not spec.split_duplicates:
            compared = frame[list(dict.fromkeys([*features, *filter(None, [spec.time])]))]
            timed = copies.rehashed(hashes, frame[spec.time]) if spec.time else hashes
            tied = copies.find_copies(compared, timed, codes)
        findings.append(_duplicates(n_repeats, tied is not None))
    if tied is not None and group:
        tied = copies.joined(tied, group_numbers(frame[group]))
    return Roles(features, group, spec.time, tied, findings, digest(labelled.tobytes()))


def _suspects(
    frame: pd.DataFrame,
    kinds: dict[str, Kind],
    labels: pd.Series,
    merged: pd.Series,
    spec: DatasetSpec,
) -> list[Finding]:
    """The columns that would give a score that new rows will not repeat."""
    if len(frame) < _LEAST_ROWS:
        return []
    sampled = slice(None, None, max(1, len(frame) // _SAMPLE_ROWS))
    sample = frame[list(kinds)].iloc[sampled]
    findings = _identifiers(frame, kinds, labels.cat.codes.to_numpy(np.int64), sample, spec)
    # Merging the classes can hide a leak, and can make one.
    for each in (labels,) if merged is labels else (labels, merged):
        found = {name for finding in findings for name in finding.columns}
        rest = {name: kind for name, kind in kinds.items() if name not in found}
        findings += find_leaks(frame, rest, each, sampled)
    return findings


def _identifiers(
    frame: pd.DataFrame,
    kinds: dict[str, Kind],
    labels: Ints,
    sample: pd.DataFrame,
    spec: DatasetSpec,
) -> list[Finding]:
    """Of the ids that repeat, the one with the fewest values is the group, unless one is given."""
    names, n_values = list(frame), sample.nunique()
    # Without copies, which repeat an id; but a lone column is unique among its own values.
    may_repeat = (n_values > 1).sum() > 2 and n_values.max() < len(sample)
    n_rows = len(sample.drop_duplicates()) if may_repeat else len(sample)
    n_rows = max(n_rows, _LEAST_ROWS)
    free = {name: kind for name, kind in kinds.items() if name not in spec.keep}
    judged = by_column(lambda name: identifiers.names_groups(name, frame, free[name], labels), free)
    repeating = [name for name, names_groups in judged if names_groups]
    can_group = repeating and not (spec.group or spec.time)
    group = min(repeating, key=lambda name: frame[name].nunique()) if can_group else None
    findings = []
    for name, kind in free.items():
        is_unique = n_values[name] > 0.9 * n_rows
        if name == group:
            message = (
                f"{name!r} is an identifier with several rows to a value, so it is the group: "
                "rows that share it stay on one side of every split."
            )
            findings.append(Finding(kind="group", message=message, columns=[name]))
        elif name in repeating or identifiers.names_rows(frame[name], kind, is_unique, names):
            message = f"{name!r} is an identifier: it tells rows apart, not classes."
            findings.append(Finding(kind="identifier", message=message, columns=[name]))
    return findings


def _duplicates(n_repeats: int, are_copies: bool) -> Finding:
    fate = (
        "They may be copies, so identical rows stay on one side of every split; "
        "--split-duplicates takes them for separate cases."
        if are_copies
        else "They are taken for separate cases."
    )
    return Finding(kind="duplicates", message=f"Duplicates: {counted(n_repeats, 'row')}. {fate}")
