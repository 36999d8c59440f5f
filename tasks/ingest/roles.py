"""Which columns are learned from, and which decide the splits."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from skewbench.tasks.errors import InputError, listing
from skewbench.tasks.ingest.copies import describe_repeats, row_hashes
from skewbench.tasks.ingest.leaks import find_leaks
from skewbench.tasks.records.base import digest
from skewbench.tasks.records.dataset import Finding, Kind
from skewbench.tasks.study import DatasetSpec


@dataclass(frozen=True)
class Roles:
    features: list[str]
    group: str | None
    time: str | None
    findings: list[Finding]
    rows_digest: str

    has_copies: bool = False

    def needed(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The columns that splitting and training use."""
        return frame[[name for name in frame if name in {*self.features, self.group, self.time}]]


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
    candidates = {
        name: kind
        for name, kind in kinds.items()
        if name not in (spec.group, spec.time, *spec.drop, *unused) or name in spec.keep
    }
    leaks = _leaks(frame, candidates, labels, spec, known_leaks)
    left_out = {name for leak in leaks for name in leak.columns}
    features = [name for name in candidates if name not in left_out]
    if not features:
        reasons = " ".join(leak.message for leak in leaks)
        raise InputError(
            f"No column is left to learn from, beside {labels.name!r}. {reasons}".strip()
        )
    hashes = row_hashes(frame[features], kinds, merged.cat.codes.to_numpy(int))
    findings = [*leaks, *describe_repeats(hashes)]
    return Roles(features, spec.group, spec.time, findings, digest(hashes.tobytes()))


def _leaks(
    frame: pd.DataFrame,
    kinds: dict[str, Kind],
    labels: pd.Series,
    spec: DatasetSpec,
    known: Collection[str],
) -> list[Finding]:
    """The leaks to leave out: those found or on record, less those that the user keeps."""
    leaks = find_leaks(frame, kinds, labels.cat.codes.to_numpy(int))
    found = {name for leak in leaks for name in leak.columns}
    if rest := [name for name in known if name in kinds and name not in found]:
        leaks.append(
            Finding(kind="leak", message=f"{listing(rest)} reveals the class.", columns=rest)
        )
    return [
        Finding(
            kind=leak.kind, message=f"{leak.message} Left out; --keep restores it.", columns=out
        )
        for leak in leaks
        if (out := [name for name in leak.columns if name not in spec.keep])
    ]
