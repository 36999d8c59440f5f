"""Data sets that are not independent of each other: twins, and cuts of one table."""

from collections import Counter

from skewbench.tasks.compare.verdict import joined
from skewbench.tasks.ingest.catalogue import Entry, entries, look_up
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.run import Run
from skewbench.tasks.study import DatasetSpec


def counted_datasets(run: Run, among: list[Dataset] | None = None) -> list[Dataset]:
    """Those that are ranked and have scores, and do not repeat an earlier one's rows."""
    first: dict[str, Dataset] = {}
    for dataset in _candidates(run, among or run.datasets):
        first.setdefault(dataset.rows_digest, dataset)
    return list(first.values())


def _candidates(run: Run, datasets: list[Dataset]) -> list[Dataset]:
    scored = {dataset for dataset, _ in run.scored}
    return [each for each in datasets if each.ranked and each.name in scored]


def kinship_notes(run: Run) -> list[str]:
    counted, notes = counted_datasets(run), []
    by_rows = {each.rows_digest: each for each in counted}
    for twin in _candidates(run, run.datasets):
        first = by_rows[twin.rows_digest]
        if twin.label_noise != first.label_noise:
            notes.append(
                f"A data set counts once, at a label noise of {first.label_noise:g}. "
                "The report compares the methods at each level."
            )
        elif twin is not first:
            notes.append(f"{twin.name!r} has the same rows as {first.name!r}, so they count once.")
    specs = {spec.title: spec for spec in run.study.datasets}
    tables = Counter(_source_table(specs[each.name], run.study.suite) for each in counted)
    if cuts := [
        f"{count} of {table}" for table, count in tables.most_common() if table and count > 1
    ]:
        notes.append(
            f"Some data sets are cuts of one table: {joined(cuts)}. They share rows, but the "
            "tests take them as independent, and so overstate the evidence."
        )
    return list(dict.fromkeys(notes))


def _source_table(spec: DatasetSpec, suite: str) -> str | None:
    """Its name, where that is known."""
    entry: Entry | None
    if spec.catalogue:
        entry = look_up(spec.catalogue, suite)
    elif spec.path:
        return spec.positive and spec.path.name
    else:
        name = spec.keel.name if spec.keel else str(spec.bundled).partition("/")[0]
        entry = next((each for each in entries() if each.full_name == f"keel/{name}"), None)
    return (entry.cut_from or entry.name) if entry else None
