"""From a study's entry for a method to its unfitted estimator, and all that identifies it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

from sklearn.utils import get_tags

from skewbench import algorithms
from skewbench.algorithms.capabilities import Settings, capabilities_of, last_step
from skewbench.algorithms.own_metric import metric_from
from skewbench.algorithms.scoring import METRICS, Metric
from skewbench.tasks.errors import InputError, listing, unknown
from skewbench.tasks.methods import parameters, samplers
from skewbench.tasks.methods.costs import ONE_SVM_OF_A_SEARCH
from skewbench.tasks.methods.own_code import OwnCode
from skewbench.tasks.methods.registry import METHODS, Definition
from skewbench.tasks.records.base import digest
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.study import MethodSpec, Study
from skewbench.tasks.variants import OF_SAMPLER, short_name
from skewbench.tasks.versions import code_digest, installed, versions
from skewbench.tasks.workspace import Workspace

# Without algorithms.scoring, so that a new metric refits only methods that aim at a metric.
_EVERY_TRIAL_CODE = (
    *(f"algorithms.{name}" for name in ("capabilities", "compiled", "folds", "metrics")),
    *(f"tasks.methods.{name}" for name in ("baselines", "method", "parameters", "samplers")),
    *("algorithms.validation", "tasks.model", "tasks.values"),
    *("tasks.split.division", "tasks.split.splits"),
    *(f"tasks.train.{name}" for name in ("fitting", "job", "payload", "pipeline", "search")),
)
_AIMING_CODE = ("algorithms.decision_rule", "algorithms.own_metric", "algorithms.scoring")
_EVERY_TRIAL_LIBRARIES = ("numpy", "scipy", "scikit-learn", "pandas")
_ALL_OUR_CODE = tuple(sorted({code for each in METHODS.values() for code in each.code}))
# What turns off the class weights that a built-in method has.
_UNWEIGHTED = {"class_weight": None, "balance": False}


@dataclass(frozen=True)
class Method:
    """Plain data, from which any worker can build the estimator."""

    spec: MethodSpec  # with a reference in place of each object, and its definition's parameters
    definition: Definition
    own_code: OwnCode
    seed_name: str = ""  # its seed must not change when it is renamed or its file is moved
    budget: int | None = None
    metric: str | None = None  # the study's, if anything in it aims at that
    is_told_the_metric: bool = False
    two_classes_only: bool = False
    cost_of_a_fit: float = 1.0  # as a share of its definition's cost

    def estimator(self, settings: Settings | None = None) -> Any:
        """Unfitted. `settings` take the place of any search of its own."""
        params = self.own_code.loaded(self.spec.params)
        estimator = parameters.constructed(self.own_code.load(self.definition.estimator), params)
        if settings:
            parameters.fix_at(estimator, self.own_code.loaded(_by_owner(settings)[0]))
        if self.is_told_the_metric:
            last_step(estimator).metric = self.aim()
        return estimator

    def aim(self) -> str | Metric:
        """The metric that it aims at: a built-in one's name, or the user's own."""
        metric = str(self.metric)
        return (
            metric_from(self.own_code.load(metric), short_name(metric)) if ":" in metric else metric
        )

    def sampler(self, settings: Settings | None = None) -> Any:
        if not self.spec.has_sampler:
            return None
        params = self.own_code.loaded(self.spec.sampler_params | _by_owner(settings or {})[1])
        name = str(self.spec.sampler)
        source = self.own_code.load(name) if ":" in name else samplers.named(name)
        return samplers.constructed(source, params)

    def parameters(self) -> dict[str, str]:
        """Its estimator's and its sampler's, defaults included."""
        of_sampler = parameters.described(self.sampler()) if self.spec.has_sampler else {}
        named = {OF_SAMPLER + name: value for name, value in of_sampler.items()}
        return parameters.described(self.estimator()) | named

    @property
    def ranked(self) -> bool:
        return self.spec.ranked and not self.definition.sees_test_rows

    @property
    def settings(self) -> dict[str, Any]:
        """All that shapes a fit, but for code, libraries, data and seed."""
        spec = self.spec
        shaping = {
            "estimator": self.definition.estimator,
            "params": dict(sorted(spec.params.items())),
            "search": spec.search,
            "budget": self.budget,
            "metric": self.metric,
            "sampler": spec.sampler,
            "sampler_params": spec.sampler_params,
            "tune_threshold": spec.tune_threshold,
            "sees_test_rows": self.definition.sees_test_rows,
        }
        return self.own_code.without_folders(shaping)

    @property
    def code(self) -> str:
        """A digest of the code that it runs."""
        modules = [*_EVERY_TRIAL_CODE, *self.definition.code, *_AIMING_CODE * bool(self.metric)]
        return digest(code_digest(*modules), [path.name for path in self.own_code.files.values()])

    @property
    def libraries(self) -> dict[str, str]:
        names = (*_EVERY_TRIAL_LIBRARIES, *self.definition.libraries)
        return versions(*names) | self.own_code.libraries

    def with_the_same_search(self) -> list[Self]:
        """This method aimed at each metric, if that leaves its candidates' predictions alone."""
        is_shared = self.spec.search and not self.is_told_the_metric
        own_code = self.own_code.without(self.metric)
        return [replace(self, metric=name, own_code=own_code) for name in METRICS if is_shared]


def resolve(
    spec: MethodSpec, study: Study, datasets: list[Dataset], workspace: Workspace
) -> Method:
    """The estimator is built here once, so that a slip is reported before any training."""
    is_own = ":" in spec.method
    definition = Definition("", spec.method) if is_own else _built_in(spec.method)
    with _naming(spec):
        spec = _at_its_point(spec)
        unweighted = {
            n: off for n, off in _UNWEIGHTED.items() if spec.sampler and n in definition.params
        }
        given = {"params": definition.params | unweighted | spec.params}
        given |= {"search": spec.search, "sampler_params": spec.sampler_params}
        sources = [each for each in (spec.method, spec.sampler) if each and ":" in each]
        own_code, given = OwnCode.gather(sources, given, workspace)
        method = Method(spec.model_copy(update=given), definition, own_code)
        method = _declared(method, spec.params, study)
        if ":" in str(method.metric):
            method = replace(method, own_code=own_code.including(str(method.metric), workspace))
        _check(method, datasets)
    return method


def _at_its_point(spec: MethodSpec) -> MethodSpec:
    """With its swept values among its parameters."""
    if both := set(spec.sweep) & set(spec.search):
        raise InputError(f"{listing(both)} cannot be both swept and searched.")
    own, of_sampler = _by_owner(spec.swept)
    if (of_sampler or spec.sampler_params) and not spec.has_sampler:
        raise InputError("It sets a sampler's parameter, but has no `sampler`.")
    fields = {"params": spec.params | own, "sampler_params": spec.sampler_params | of_sampler}
    return spec.model_copy(update=fields | {"sweep": {}})


def _by_owner(settings: Settings) -> tuple[Settings, Settings]:
    """The estimator's, and the sampler's."""
    own = {name: each for name, each in settings.items() if not name.startswith(OF_SAMPLER)}
    return own, {n.removeprefix(OF_SAMPLER): v for n, v in settings.items() if n not in own}


def _built_in(name: str) -> Definition:
    if name not in METHODS:
        raise unknown("method", name, METHODS)
    for library in METHODS[name].libraries:
        if not installed(library):
            raise InputError(f"The method {name!r} needs {library}: pip install {library}")
    return METHODS[name]


def _declared(method: Method, users_params: Settings, study: Study) -> Method:
    """The method, with all that follows from what its estimator says it can do."""
    spec, definition, estimator = method.spec, method.definition, method.estimator()
    can = capabilities_of(estimator)
    space = can.search_space or definition.space
    budget = study.tuning_budget if spec.on_budget else None
    # Our search resamples within each inner fold, which an estimator's own cannot do. It serves
    # the sampler "none" too, so that the samplers of a grid differ in nothing else.
    stands_in = budget or (spec.sampler and can.search_space)
    search = spec.search or {n: v for n, v in space.items() if stands_in and n not in users_params}
    is_told = can.takes_metric and not parameters.is_set(
        last_step(estimator), "metric", spec.params
    )
    # A user's subclass draws the same random numbers as the built-in method, and costs as much.
    name = spec.method if spec.method in METHODS else _built_in_ancestor(estimator)
    cost = METHODS[name].cost if name else definition.cost
    code, libraries = _needs(method)
    tags = get_tags(estimator).classifier_tags if hasattr(estimator, "__sklearn_tags__") else None
    return replace(
        method,
        spec=spec.model_copy(update={"search": search}),
        definition=replace(definition, cost=cost, code=code, libraries=libraries),
        seed_name=name or spec.method.rpartition(":")[2],
        budget=budget if search else None,
        metric=study.tuning_metric if search or spec.tune_threshold or is_told else None,
        is_told_the_metric=is_told,
        two_classes_only=bool(tags and not tags.multi_class),
        cost_of_a_fit=ONE_SVM_OF_A_SEARCH if search and can.search_space else 1.0,
    )


def _built_in_ancestor(estimator: Any) -> str | None:
    by_class = {each.estimator.rpartition(":")[2]: name for name, each in reversed(METHODS.items())}
    return next(filter(None, (by_class.get(each.__name__) for each in type(estimator).mro())), None)


def _needs(method: Method) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Our modules and the libraries that it runs, beside those that every trial does."""
    code, libraries = method.definition.code, method.definition.libraries
    if method.spec.has_sampler:
        libraries += ("imbalanced-learn",)
    if "skewbench" in method.own_code.libraries or method.spec.sampler in algorithms.__all__:
        code, libraries = _ALL_OUR_CODE, (*libraries, "numba")
    return code, libraries


def _check(method: Method, datasets: list[Dataset]) -> None:
    """Build it with each value of its search in turn."""
    first = {name: values[0] for name, values in method.spec.search.items()}
    later = [{name: value} for name, values in method.spec.search.items() for value in values[1:]]
    for settings in (first | change for change in [{}, *later]):
        estimator, sampler = method.estimator(settings), method.sampler(settings)
        if sampler is None and any(name.startswith(OF_SAMPLER) for name in settings):
            raise InputError("Its search names a sampler's parameter, but it has no `sampler`.")
        if sampler is not None and capabilities_of(estimator).tunes_itself:
            raise InputError(
                "It tunes itself on held-out rows, and a sampler would put copies of its training "
                "rows among them. Leave out the sampler, or give a `search` to a method with fixed "
                "settings."
            )
        for step in (estimator,) if sampler is None else (estimator, sampler):
            parameters.check_labels(step, {each.name: list(each.classes) for each in datasets})


@contextmanager
def _naming(spec: MethodSpec) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{spec.title}: {error}") from error
    except Exception as error:
        raise InputError(f"Cannot build {spec.title}: {error!r}") from error
