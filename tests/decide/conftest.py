import numpy as np
import pandas as pd
import pytest

from helpers import evaluated, ingested


@pytest.fixture(scope="session")
def orders():
    """Fraud is likely only where the amount is high and the channel is web."""

    def table(n_rows, seed=0, start=0):
        rng = np.random.default_rng(seed)
        rows = pd.DataFrame(
            {
                "order_id": [f"{n:018d}" for n in 10**16 + start + np.arange(n_rows)],
                "age": rng.integers(18, 80, n_rows),
                "amount": rng.lognormal(4, 1, n_rows).round(2),
                "colour": rng.choice(["red", "green", "blue"], n_rows),
                "channel": rng.choice(["shop", "phone", "web"], n_rows),
                "weight": rng.normal(size=n_rows).round(3),
            }
        )
        chance = np.where((rows["amount"] > 130) & (rows["channel"] == "web"), 0.7, 0.02)
        return rows.assign(outcome=np.where(rng.random(n_rows) < chance, "fraud", "fine"))

    return table


@pytest.fixture
def saved(workspace, tmp_path):
    """The file of a method's model, as a study saves it."""

    def save(frame, method, reading=None, **settings):
        dataset = ingested(frame, workspace, **reading or {})
        plan = {"kind": "kfold", "folds": 4, "repeats": 1}
        training = evaluated(dataset, method, workspace, splitting=plan, **settings).training
        assert not training.failures
        (path := tmp_path / "model.zip").write_bytes(workspace.payload(training.model.key))
        return path

    return save
