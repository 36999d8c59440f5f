"""Data sets that are not independent of each other: twins, and cuts of one table."""

from skewbench.tasks.ingest.catalogue import entries, look_up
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


def twin_notes(run: Run) -> list[str]:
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
    return list(dict.fromkeys(notes))


def source_tables(run: Run) -> dict[str, str]:
    """By data set, the table that its rows come from, where that is known."""
    found = {spec.title: _source_table(spec, run.study.suite) for spec in run.study.datasets}
    return {dataset: table for dataset, table in found.items() if table}


def catalogued_tables() -> dict[str, str]:
    """The same for KEEL's cuts, whose names mean one thing wherever they are used."""
    return {each.name: each.cut_from or each.name for each in entries() if each.suite == "keel"}


def _source_table(spec: DatasetSpec, suite: str) -> str | None:
    if spec.catalogue:
        entry = look_up(spec.catalogue, suite)
        return entry.cut_from or entry.name
    if spec.path:
        return str(spec.path)
    name = spec.keel.name if spec.keel else str(spec.bundled).partition("/")[0]
    return catalogued_tables().get(name)
