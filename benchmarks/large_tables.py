"""The sampled path: its time beside gradient boosting's, its growth, and what it gives up."""

import multiprocessing
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from benchmarks.data import Rows, file_rows
from benchmarks.timing import heading, peak_megabytes, seconds, show, timed
from skewbench.algorithms import FuzzySVC, FuzzySVCCV, WHMBoostClassifier
from skewbench.algorithms.metrics import gmean
from skewbench.tasks.train.warm_up import warm_up

_MODELS: dict[str, Callable[..., Any]] = {
    "FuzzySVCCV": FuzzySVCCV,
    "WHMBoostClassifier": partial(WHMBoostClassifier, random_state=0),
}


def _synthetic(n_rows: int, n_columns: int = 20) -> Rows:
    X, y = make_classification(
        n_rows, n_columns, n_informative=8, weights=[0.95], flip_y=0.01, random_state=0
    )
    cut = n_rows * 4 // 5
    return Rows(X[:cut], y[:cut], X[cut:], y[cut:])


def _fit_and_predict(model: Any, data: Rows) -> np.ndarray:
    return model.fit(data.X, data.y).predict(data.X_test)


def against_boosting() -> None:
    columns = "Data set", "Rows", "Columns", "Classes", "Gradient boosting"
    heading("Fit and prediction on large tables", *columns, *_MODELS)
    tables = {name: partial(file_rows, name) for name in ("cover", "readmission")}
    for name, load in (tables | {"synthetic": partial(_synthetic, 200_000)}).items():
        data, reference = load(), HistGradientBoostingClassifier(early_stopping=False)
        unit, *times = (
            timed(partial(_fit_and_predict, model, data))[0]
            for model in (reference, *(make() for make in _MODELS.values()))
        )
        ours = (f"{seconds(each)}, {each / unit:.1f}x" for each in times)
        show(name, *data.X.shape, data.y.max() + 1, seconds(unit), *ours)


def _time_and_memory(name: str, n_rows: int) -> str:
    warm_up()
    time, _ = timed(partial(_fit_and_predict, _MODELS[name](), _synthetic(n_rows)))
    megabytes = peak_megabytes()
    return f"{seconds(time)}, {megabytes:,.0f} MB"


def million() -> None:
    sizes = 100_000, 1_000_000
    heading("Time and peak memory", "Estimator", *(f"{size:,} rows" for size in sizes))
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name in _MODELS:
            show(name, *pool.map(partial(_time_and_memory, name), sizes, chunksize=1))


class Scores(NamedTuple):
    auc: float
    gmean: float


def _scores(model: Any, data: Rows) -> Scores:
    predicted = _fit_and_predict(model, data)
    if hasattr(model, "decision_function"):
        ranks = model.decision_function(data.X_test)
    else:
        ranks = model.predict_proba(data.X_test)[:, 1]
    return Scores(roc_auc_score(data.y_test, ranks), gmean(data.y_test, predicted))


def _svm_scores(data: Rows) -> tuple[Scores, Scores]:
    """An exact search would take hours. The best exact fit on the test rows stands in for it."""
    search = FuzzySVCCV()
    sampled = _scores(search, data)
    cells = [search.best_params_, {"C": 2**3, "gamma": 2**-5}, {"C": 2**7, "gamma": 2**-7}]
    exact = [_scores(FuzzySVC(solver="exact", **cell), data) for cell in cells]
    return max(exact, key=lambda scores: scores.gmean), sampled


def _boosting_scores(data: Rows) -> tuple[Scores, Scores]:
    make = _MODELS["WHMBoostClassifier"]
    return _scores(make(solver="exact"), data), _scores(make(), data)


def against_exact() -> None:
    columns = "Estimator", "Data set", "Rows", "AUC, exact", "Sampled", "G-mean, exact", "Sampled"
    heading("The sampled path beside the exact", *columns)
    for estimator, scores_of in zip(_MODELS, (_svm_scores, _boosting_scores), strict=True):
        losses = []
        for name in ("adult", "aloi", "bank-marketing", "card-default"):
            both = np.array(scores_of(data := file_rows(name)))
            losses.append(both[0] - both[1])
            show(estimator, name, len(data.y), *(f"{each:.3f}" for each in both.T.ravel()))
        auc, geometric = np.mean(losses, axis=0)
        show(estimator, "mean loss", "", "", f"{auc:.4f}", "", f"{geometric:.4f}")
