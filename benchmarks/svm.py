"""FuzzySVCCV against GridSearchCV over SVC, and FuzzySVC against SVC."""

import multiprocessing
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from sklearn.datasets import make_classification
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from benchmarks.data import BINARY, Rows, rows
from benchmarks.timing import heading, intelex_svc, peak_megabytes, seconds, show, summarise, timed
from skewbench.algorithms import FuzzySVC, FuzzySVCCV
from skewbench.algorithms.metrics import gmean
from skewbench.algorithms.svm.search import PAPER_CS, PAPER_GAMMAS

_WHOLE_GRID_ROWS = 1500


def dec_weights(y: np.ndarray) -> np.ndarray:
    sizes = np.bincount(y)[y]
    return sizes.min() / sizes


def with_dec_weights(svc: Any) -> Any:
    class DEC(svc):
        """Weighted from each fold's own rows, exactly as ours is."""

        def fit(self, X: np.ndarray, y: np.ndarray) -> Any:
            return super().fit(X, y, sample_weight=dec_weights(y))

    return DEC()


def _grid_search(svc: Any, data: Rows, cells: list[tuple[float, float]]) -> np.ndarray:
    grid = [{"C": [C], "gamma": [gamma]} for C, gamma in cells]
    search = GridSearchCV(with_dec_weights(svc), grid, scoring=make_scorer(gmean), refit=False)
    return search.fit(data.X, data.y).cv_results_["mean_test_score"]


def search() -> None:
    columns = "Data set", "Rows", "Cells timed", "GridSearchCV", "FuzzySVCCV", "Ratio", "Regret"
    heading("The 15 x 15 search, 5 folds", *columns, "intelex ratio")
    ratios, regrets = [], []
    sample = list(product(PAPER_CS[1::3], PAPER_GAMMAS[1::3]))
    for name, source in BINARY.items():
        data, model = rows(*source), FuzzySVCCV(membership=None, refine=False)
        ours, _ = timed(partial(model.fit, data.X, data.y))
        cells = list(product(PAPER_CS, PAPER_GAMMAS)) if len(data.y) <= _WHOLE_GRID_ROWS else sample
        theirs, scores = timed(partial(_grid_search, SVC, data, cells))
        theirs *= 225 / len(cells)
        (chosen,) = _grid_search(SVC, data, [tuple(model.best_params_.values())])
        ratios.append(theirs / ours)
        regrets.append(max(scores.max() - chosen, 0))
        intelex = "not installed"
        if intelex_svc():
            few = sample[::6]  # the diagonal, timed for both
            plain, other = (
                timed(partial(_grid_search, svc, data, few))[0] for svc in (SVC, intelex_svc())
            )
            intelex = f"{plain / other:.1f}x"
        times = seconds(theirs), seconds(ours), f"{ratios[-1]:.0f}x"
        show(name, len(data.y), len(cells), *times, f"{regrets[-1]:.4f}", intelex)
    summarise(ratios)
    print(f"Mean regret {np.mean(regrets):.4f}.")


def fit_and_predict(model: Any, data: Rows, **options: Any) -> np.ndarray:
    return model.fit(data.X, data.y, **options).predict(data.X_test)


def single() -> None:
    columns = "Data set", "Weights", "SVC", "FuzzySVC", "Ratio", "Same labels", "intelex ratio"
    heading("One fit and prediction, C = 1", *columns)
    ratios: dict[str, list[float]] = {"none": [], "kernel mean": []}
    for (name, source), kind in product(BINARY.items(), ratios):
        data = rows(*source)
        model = FuzzySVC() if kind == "kernel mean" else FuzzySVC(membership=None, balance=False)
        ours, predicted = timed(partial(fit_and_predict, model, data))
        # SVC is handed the memberships for nothing.
        weights = {"sample_weight": model.memberships_}
        theirs, expected = timed(partial(fit_and_predict, SVC(), data, **weights))
        ratios[kind].append(theirs / ours)
        intelex = "not installed"
        if svc := intelex_svc():
            intelex = f"{theirs / timed(partial(fit_and_predict, svc(), data, **weights))[0]:.1f}x"
        same = f"{(predicted == expected).mean():.1%}"
        show(name, kind, seconds(theirs), seconds(ours), f"{theirs / ours:.1f}x", same, intelex)
    for kind, own in ratios.items():
        summarise(own, f"With weights {kind}: geometric mean")


def _large_fit(model: Any) -> tuple[float, float, np.ndarray]:
    X, y = make_classification(
        65_000, 10, n_informative=6, weights=[0.9], flip_y=0.05, random_state=0
    )
    data = Rows(X[:60_000], y[:60_000], X[60_000:], y[60_000:])
    model.fit(X[:200], y[:200])
    time, predicted = timed(partial(fit_and_predict, model, data))
    return time, peak_megabytes(), predicted


def large() -> None:
    heading(
        "60,000 rows by 10 columns",
        "Model",
        "Time",
        "Peak memory of the process",
        "Same labels as SVC",
    )
    plain = FuzzySVC(membership=None, balance=False, solver="exact")
    models = {"SVC": SVC(), "FuzzySVC, plain": plain}
    models["FuzzySVC, kernel mean"] = FuzzySVC(solver="exact")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        results = pool.map(_large_fit, models.values(), chunksize=1)
    for name, (time, megabytes, predicted) in zip(models, results, strict=True):
        same = f"{(predicted == results[0][2]).mean():.2%}" if "plain" in name else ""
        show(name, seconds(time), f"{megabytes:,.0f} MB", same)
