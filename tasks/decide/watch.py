"""The standing champion, on the rows that have come since it was trained."""

import pandas as pd

from skewbench.tasks.decide.checks import with_drift, with_scores
from skewbench.tasks.decide.experience import experience_of
from skewbench.tasks.errors import InputError, listing
from skewbench.tasks.ingest.copies import occurrences
from skewbench.tasks.model.storage import read_own_model
from skewbench.tasks.records.advice import Check
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.run import Champion
from skewbench.tasks.workspace import Workspace


def check_champion(champion: Champion, now: Dataset, workspace: Workspace) -> Check | None:
    """None if no row is new, or if the champion answered another question."""
    source = workspace.load_run(champion.run)
    if source is None or not workspace.reusable(champion.model):
        return None
    then = source.dataset(now.name)
    if then.digest == now.digest or (then.target, then.positive) != (now.target, now.positive):
        return None
    check = Check(rows=0, classes=list(then.classes), positive=then.positive)
    stored = {name: now.columns[name] for name in now.features}
    if lost := [name for name in then.features if stored.get(name) != then.columns[name]]:
        remark = f"It cannot be scored, since {listing(lost)} is gone or of another kind."
        return check.model_copy(update={"remarks": [remark]})
    old, new = (pd.read_parquet(workspace.table(each.digest)) for each in (then, now))
    truth = pd.Index(check.classes).get_indexer(new[now.target].astype("str"))
    is_new = ~occurrences(new[then.features]).isin(occurrences(old[then.features])) & (truth >= 0)
    if not is_new.any():
        return None
    model = read_own_model(workspace.payload(champion.model))
    rows, check = new[is_new], check.model_copy(update={"rows": int(is_new.sum())})
    if model.card:
        check, expectation = with_drift(check, rows, model.card.histograms), model.card.expectation
    else:
        expectation = experience_of(source, then, champion.method, workspace).expectation(then)
    try:
        return with_scores(check, truth[is_new], model.classifier.predict(rows), expectation)
    except InputError as error:  # a model that cannot run must not stop the one that replaces it
        return check.model_copy(update={"remarks": [str(error)]})
