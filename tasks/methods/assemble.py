"""Building a recipe's estimator: its parameters, its sampler and its search."""

import inspect
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.base import clone

from skewbench import algorithms
from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.fallback import note_fallback
from skewbench.tasks.errors import InputError, unknown
from skewbench.tasks.methods import own_code
from skewbench.tasks.methods.resolve import Recipe

_SAMPLER_MODULES = ("imblearn.over_sampling", "imblearn.under_sampling", "imblearn.combine")


@dataclass(frozen=True)
class Setting:
    """What an estimator may be told about its trial."""

    seed: int
    classes: list[str]  # in the order of their numbers
    smallest_class: int  # in any inner fold's training rows
    category_blocks: list[list[int]]


def check(recipe: Recipe) -> None:
    """Build the estimator once, so that a slip is reported before any training."""
    try:
        estimator = assemble(recipe, Setting(0, [], 100, []), {})
        _set(estimator, {name: values[0] for name, values in recipe.search.items()})
    except InputError as error:
        raise InputError(f"{recipe.spec.title}: {error}") from error
    except Exception as error:
        raise InputError(f"Cannot build {recipe.spec.title}: {error!r}") from error


def assemble(recipe: Recipe, setting: Setting, chosen: dict[str, Any]) -> Any:
    """The estimator, with `chosen` in place of any search of its own."""
    estimator = _made(recipe)
    if chosen or recipe.search:
        estimator = _without_own_search(estimator)
    _set(estimator, chosen)
    if recipe.spec.method == "auto" and "metric" not in recipe.spec.params:
        estimator.set_params(metric=recipe.metric)
    if recipe.spec.sampler:
        estimator = _after_sampler(estimator, recipe, setting)
    columns = [column for block in setting.category_blocks for column in block]
    for name, value in estimator.get_params().items():
        own_name = name.rpartition("__")[2]
        if own_name == "random_state" and value is None:
            estimator.set_params(**{name: setting.seed})
        elif own_name == "categorical_features" and value is None and columns:
            estimator.set_params(**{name: columns})
        elif own_name == "class_weight" and isinstance(value, dict) and setting.classes:
            by_label = {str(label): weight for label, weight in value.items()}
            weights = dict(enumerate(by_label.get(label, 1) for label in setting.classes))
            estimator.set_params(**{name: weights})
    return estimator


def _made(recipe: Recipe) -> Any:
    code = recipe.code_file.read_bytes() if recipe.code_file else None
    found = own_code.load(recipe.method.estimator, code)
    params = recipe.method.params | recipe.spec.params
    if hasattr(found, "fit") and not inspect.isclass(found):
        estimator = clone(found)
    else:
        accepted = inspect.signature(found).parameters
        is_open = any(each.kind is each.VAR_KEYWORD for each in accepted.values())
        estimator = found(**{n: params.pop(n) for n in list(params) if is_open or n in accepted})
    if not all(hasattr(estimator, method) for method in ("fit", "predict", "get_params")):
        raise InputError(
            "It is not a scikit-learn classifier: it needs fit, predict and get_params."
        )
    return _set(estimator, params)


def _set(estimator: Any, params: dict[str, Any]) -> Any:
    known = estimator.get_params()
    named = {name if name in known else f"model__{name}": value for name, value in params.items()}
    for name in params:
        if name not in known and f"model__{name}" not in known:
            raise unknown("parameter", name, [each.removeprefix("model__") for each in known])
    return estimator.set_params(**named)


def with_params(estimator: Any, params: dict[str, Any]) -> Any:
    return _set(clone(estimator), params)


def _without_own_search(estimator: Any) -> Any:
    if is_ours(estimator) and isinstance(estimator, algorithms.FuzzySVCCV):
        shared = algorithms.FuzzySVC().get_params().keys() & estimator.get_params().keys()
        return algorithms.FuzzySVC(**{name: getattr(estimator, name) for name in shared})
    if is_ours(estimator) and getattr(estimator, "selection", None):
        estimator.set_params(selection=None)
        if np.ndim(getattr(estimator, "svm_share", 0)):
            estimator.set_params(svm_share=float(np.median(estimator.svm_share)))
    return estimator


def is_ours(estimator: Any) -> bool:
    return type(estimator).__module__.startswith("skewbench.algorithms")


def _after_sampler(estimator: Any, recipe: Recipe, setting: Setting) -> Any:
    from imblearn import FunctionSampler
    from imblearn.pipeline import Pipeline

    modules = [*map(import_module, _SAMPLER_MODULES), algorithms]
    kinds = {name: getattr(module, name) for module in modules for name in module.__all__}
    kinds = {name: kind for name, kind in kinds.items() if hasattr(kind, "fit_resample")}
    if recipe.spec.sampler not in kinds:
        raise unknown("sampler", str(recipe.spec.sampler), kinds)
    required = {"categorical_features": None} if recipe.spec.sampler == "SMOTENC" else {}
    sampler = _set(kinds[recipe.spec.sampler](**required), recipe.spec.sampler_params)
    if _tunes_itself(estimator):
        raise InputError(
            "It tunes itself on held-out rows, and a sampler would put copies of its training rows "
            "among them. Leave out the sampler, or give a `search` to a method with fixed settings."
        )
    if not is_ours(sampler):
        sampler = _fit_for_small_classes(sampler, setting.smallest_class, kinds)
    snap = FunctionSampler(func=snap_categories, kw_args={"blocks": setting.category_blocks})
    return Pipeline([("sampler", sampler), ("snap", snap), ("model", estimator)])


def _tunes_itself(estimator: Any) -> bool:
    params = estimator.get_params(deep=False)
    if is_ours(estimator) and ("selection" in params or isinstance(estimator, algorithms.FuzzySVC)):
        return bool(params.get("selection"))
    return "cv" in params


def _fit_for_small_classes(sampler: Any, smallest: int, kinds: dict[str, Any]) -> Any:
    if getattr(sampler, "smote", False) is None:
        smote = _fit_for_small_classes(kinds["SMOTE"](), smallest, kinds)
        return sampler.set_params(smote=smote) if smallest > 1 else smote
    name = "n_neighbors" if isinstance(sampler, kinds["ADASYN"]) else "k_neighbors"
    if not isinstance(count := getattr(sampler, name, None), int) or count < smallest:
        return sampler
    if smallest == 1:
        note_fallback("A class has one row, so rows were duplicated in place of the sampler.")
        return kinds["RandomOverSampler"]()
    note_fallback(f"A class has {smallest} rows, so the sampler used fewer neighbours.")
    return sampler.set_params(**{name: smallest - 1})


def snap_categories(X: Floats, y: Ints, blocks: list[list[int]]) -> tuple[Floats, Ints]:
    """Move each one-hot block that a sampler has blended to its nearest category."""
    X = X.copy()
    for block in (block for block in blocks if len(block) > 1):
        cells = X[:, block]
        is_listed = cells.max(axis=1, keepdims=True) >= 1 - cells.sum(axis=1, keepdims=True)
        X[:, block] = np.eye(len(block))[cells.argmax(axis=1)] * is_listed
    return X, y
