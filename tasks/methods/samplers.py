"""The samplers that a study can name, and what they need on small classes and categories."""

import inspect
from functools import cache
from importlib import import_module
from typing import Any

from sklearn.base import BaseEstimator

from skewbench.algorithms.arrays import Ints
from skewbench.algorithms.capabilities import Settings
from skewbench.algorithms.fallback import note_fallback
from skewbench.tasks.errors import unknown
from skewbench.tasks.methods import parameters
from skewbench.tasks.variants import NO_SAMPLER

_IMBLEARN = ("imblearn.over_sampling", "imblearn.under_sampling", "imblearn.combine")
_GIVING_UP = ("Not any neig", "No samples will be", "All support vectors", "No clusters found")


@cache
def _kinds() -> dict[str, Any]:
    modules = map(import_module, (*_IMBLEARN, "skewbench.algorithms"))
    found = {name: getattr(module, name) for module in modules for name in module.__all__}
    return {name: kind for name, kind in found.items() if hasattr(kind, "fit_resample")}


def named(name: str) -> Any:
    if name not in _kinds():
        raise unknown("sampler", name, [*_kinds(), NO_SAMPLER])
    return _kinds()[name](**{"categorical_features": None} if name == "SMOTENC" else {})


def constructed(source: Any, params: Settings) -> Any:
    """As a pipeline asks only for `fit_resample`, a plain class is lent `get_params`."""
    if inspect.isclass(source) and not hasattr(source, "get_params"):
        source = type(source.__name__, (source, BaseEstimator), {})
    return parameters.constructed(source, params, "sampler")


class _OrSMOTE(BaseEstimator):
    """Some variants of SMOTE give up where classes lie well apart, or are nearly equal in size."""

    def __init__(self, sampler: Any, smote: Any) -> None:
        self.sampler, self.smote = sampler, smote

    def fit_resample(self, X: Any, y: Any) -> Any:
        try:
            return self.sampler.fit_resample(X, y)
        except (RuntimeError, ValueError) as error:
            if not str(error).startswith(_GIVING_UP):
                raise
        note_fallback("The sampler found no rows to grow from, so SMOTE was used.")
        return self.smote.fit_resample(X, y)


def suited_to(sampler: Any, sizes: Ints) -> Any:
    """The sampler, such that neither small classes nor easy ones stop it."""
    from imblearn.over_sampling import ADASYN, SMOTE, SVMSMOTE, KMeansSMOTE

    if not isinstance(sampler := _sized_for(sampler, sizes), ADASYN | SVMSMOTE | KMeansSMOTE):
        return sampler
    return _OrSMOTE(sampler, _sized_for(SMOTE(sampling_strategy=sampler.sampling_strategy), sizes))


def _sized_for(sampler: Any, sizes: Ints) -> Any:
    """The sampler, asking no more of classes of these sizes than they can give."""
    from imblearn.combine import SMOTEENN, SMOTETomek
    from imblearn.over_sampling import ADASYN, SMOTE, RandomOverSampler
    from imblearn.under_sampling.base import BaseUnderSampler

    smallest = int(sizes.min())
    if isinstance(wanted := getattr(sampler, "sampling_strategy", "auto"), dict):
        bound = min if isinstance(sampler, BaseUnderSampler) else max
        sampler.sampling_strategy = {at: bound(size, int(sizes[at])) for at, size in wanted.items()}
        if sampler.sampling_strategy != wanted:
            note_fallback("A class was already past its size in sampling_strategy, so it was kept.")
    if isinstance(sampler, SMOTEENN | SMOTETomek) and sampler.smote is None:
        smote = _sized_for(SMOTE(sampling_strategy=sampler.sampling_strategy), sizes)
        return sampler.set_params(smote=smote) if smallest > 1 else smote
    name = "n_neighbors" if isinstance(sampler, ADASYN) else "k_neighbors"
    count = getattr(sampler, name, None)
    if getattr(sampler, "handles_small_classes", False) or not isinstance(count, int):
        return sampler
    if count < smallest:
        return sampler
    if smallest == 1:
        note_fallback("A class has one row, so rows were duplicated in place of the sampler.")
        return RandomOverSampler(sampling_strategy=getattr(sampler, "sampling_strategy", "auto"))
    note_fallback("A class has few rows, so the sampler used fewer neighbours.")
    return sampler.set_params(**{name: smallest - 1})
