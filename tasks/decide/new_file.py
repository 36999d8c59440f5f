"""A saved model against a file of new rows, with their labels or without."""

from pathlib import Path

import numpy as np
import pandas as pd

from skewbench.algorithms.arrays import Ints
from skewbench.algorithms.scoring import rarer_of_two
from skewbench.tasks.decide.checks import with_drift, with_scores
from skewbench.tasks.errors import InputError, counted, listing, unknown
from skewbench.tasks.ingest.for_a_model import read_for_model
from skewbench.tasks.ingest.labels import number_labels
from skewbench.tasks.ingest.store import naming
from skewbench.tasks.model.table_model import TableModel
from skewbench.tasks.records.advice import Check
from skewbench.tasks.records.dataset import Notation
from skewbench.tasks.values.names import find_column

_NO_CARD = "The model is of format 1, which kept nothing to compare with. Run its study again."


def check_file(
    model: TableModel,
    path: Path,
    target: str | None = None,
    notation: Notation | None = None,
    encoding: str | None = None,
) -> Check:
    """`target` is the label's column, if it is not called as it was in training."""
    with naming(path):
        table = read_for_model(path, model.rules, encoding)
        new = model.read(table.frame, notation)
        if new.typed.empty:
            raise InputError("It has no rows.")
        column = _label_column(new.raw, model, target)
        remarks = [*(finding.message for finding in table.findings), *new.remarks]
        truth = _truth(new.raw[column], model.classes, remarks) if column else None
    card = model.card
    positive = card.expectation.positive if card else _rarer_of_two(truth, model.classes)
    check = Check(
        rows=len(new.typed),
        classes=model.classes,
        positive=None if positive is None else model.classes[positive],
        remarks=remarks + [_NO_CARD] * (card is None),
    )
    check = with_drift(check, new.typed, card.histograms) if card else check
    if truth is None or not (is_labelled := truth >= 0).any():
        return check
    predictions = model.classifier.predict(new.typed[is_labelled].reset_index(drop=True))
    return with_scores(check, truth[is_labelled], predictions, card.expectation if card else None)


def _label_column(raw: pd.DataFrame, model: TableModel, given: str | None) -> str | None:
    if given is None:
        usual = model.rules.target or ""
        names = usual, model.rules.other_names.get(usual, usual)
        return next(filter(None, (find_column(name, raw) for name in names)), None)
    if found := find_column(given, raw):
        return found
    raise unknown("target column", given, raw)


def _truth(cells: pd.Series, classes: list[str], remarks: list[str]) -> Ints:
    """Each row's class, or -1. Rows that have none are counted in `remarks`."""
    truth, strangers = number_labels(cells, classes)
    if strangers and not (truth >= 0).any():
        raise InputError(
            f"{cells.name!r} holds {listing(strangers)}, but the model's classes are "
            f"{listing(classes)}."
        )
    if n_unused := int((truth < 0).sum()):
        others = f", or one that the model does not know ({listing(strangers)})" * bool(strangers)
        remarks.append(f"Not scored: {counted(n_unused, 'row')} with no label{others}.")
    return truth


def _rarer_of_two(truth: Ints | None, classes: list[str]) -> int | None:
    return (
        None
        if truth is None
        else rarer_of_two(np.bincount(truth[truth >= 0], minlength=len(classes)).astype(float))
    )
