"""The metric, methods and splits for a study that names none. They fit themselves to the data."""

import math

from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.study import MethodSpec, Splitting, Study
from skewbench.tasks.study_file import validated

# An exact SVM costs rows squared, and the paper's search is 274 cells.
_FULL_SEARCH_ROWS = 1_500
_COARSE_SEARCH_ROWS = 8_000
_SMALL_LEAF_ROWS = 50_000
_FOLDS = 5
_COARSE_SEARCH = {"Cs": [2.0, 16.0, 128.0], "gammas": [2.0**-9, 2.0**-6, 2.0**-3], "refine": False}
_SAMPLED_SEARCH = {"solver": "sampled", "refine": False}


def with_defaults(study: Study, datasets: list[Dataset]) -> Study:
    from skewbench.tasks.methods.study_metrics import study_metrics  # it brings scikit-learn

    rows = max(dataset.rows for dataset in datasets)
    study = study.model_copy(update={"metric": study.metric or _metric(datasets)})
    own = study_metrics(study).get(study.own_metric_name)
    return validated(
        dict(study)
        | {
            "own_metric_is_loss": bool(own and not own.higher_is_better),
            "methods": study.methods or _methods(rows),
            "splitting": study.splitting or _splitting(rows),
        }
    )


def with_repeats(splitting: Splitting | None, repeats: int) -> dict[str, object]:
    """A study's own splitting, repeated so often; or else so many splits, 5 folds at a time."""
    if splitting:
        return dict(splitting) | {"repeats": repeats, "limit": None}
    return {"kind": "kfold", "repeats": math.ceil(repeats / _FOLDS), "limit": repeats}


def _metric(datasets: list[Dataset]) -> str:
    """Past two classes, MAUC favours methods that weight the classes over equally good ones."""
    return "mauc" if all(len(each.classes) == 2 for each in datasets) else "odds_auc"


def _splitting(rows: int) -> Splitting:
    """Folds test every row, where as many hold-outs would miss a tenth to a half of them."""
    folds = _FOLDS if rows <= _SMALL_LEAF_ROWS else 3
    return Splitting(kind="kfold", folds=folds, repeats=2 if rows <= _FULL_SEARCH_ROWS else 1)


def _svm_search(rows: int) -> dict:
    if rows <= _FULL_SEARCH_ROWS:
        return {}
    return _COARSE_SEARCH if rows <= _COARSE_SEARCH_ROWS else _SAMPLED_SEARCH


def _methods(rows: int) -> list[MethodSpec]:
    params: dict[str, dict] = {"auto": {}, "logistic": {}, "balanced-forest": {}, "hist-gb": {}}
    params |= {"whmboost": {}, "fsvm-kernel-mean": _svm_search(rows)}
    if rows > _SMALL_LEAF_ROWS:
        params["balanced-forest"] = {"n_estimators": 50, "max_leaf_nodes": 1000}
    return [MethodSpec(method=name, params=own) for name, own in params.items()]
