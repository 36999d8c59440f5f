"""From a study's entry for a method to a recipe that a worker can follow."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from skewbench import algorithms
from skewbench.algorithms.scoring import METRICS
from skewbench.tasks.errors import InputError, unknown
from skewbench.tasks.methods import own_code
from skewbench.tasks.methods.registry import METHODS, Method
from skewbench.tasks.records.base import digest
from skewbench.tasks.study import MethodSpec, Study
from skewbench.tasks.versions import code_digest, installed, versions
from skewbench.tasks.workspace import Workspace, write_atomically

# Without algorithms.scoring, so that a new metric refits only methods that aim at a metric.
_EVERY_TRIAL_CODE = (
    *(f"algorithms.{name}" for name in ("compiled", "folds", "metrics", "validation")),
    *("tasks.methods.assemble", "tasks.methods.baselines"),
    *("tasks.model", "tasks.values"),
    *(f"tasks.train.{name}" for name in ("fitting", "job", "payload", "rows", "search")),
)
_AIMING_CODE = ("algorithms.decision_rule", "algorithms.scoring")
_EVERY_TRIAL_LIBRARIES = ("numpy", "scipy", "scikit-learn", "pandas")
_ALL_OUR_CODE = tuple(sorted({code for method in METHODS.values() for code in method.code}))


@dataclass(frozen=True)
class Recipe:
    spec: MethodSpec
    method: Method
    search: dict[str, list[Any]]
    budget: int | None
    metric: str | None  # what it tunes for, if it tunes for the study's metric
    code_file: Path | None
    code: str
    libraries: dict[str, str]

    @property
    def ranked(self) -> bool:
        return self.spec.ranked and not self.method.sees_test_rows

    @property
    def seed_name(self) -> str:
        """Its seed must not change when it is renamed or its file is moved."""
        return self.spec.method.rpartition(":")[2]

    @property
    def settings(self) -> dict[str, Any]:
        """All that shapes a fit, but for code, libraries, data and seed."""
        return {
            "estimator": Path(self.method.estimator).name,
            "params": dict(sorted((self.method.params | self.spec.params).items())),
            "search": self.search,
            "budget": self.budget,
            "metric": self.metric,
            "sampler": self.spec.sampler,
            "sampler_params": self.spec.sampler_params,
            "tune_threshold": self.spec.tune_threshold,
            "sees_test_rows": self.method.sees_test_rows,
        }

    def with_the_same_search(self) -> list[Self]:
        """This recipe aimed at each metric that leaves its candidates' predictions as they are."""
        # `auto` is told the metric, and an SVM is calibrated only for log loss.
        metrics = [name for name in METRICS if name != "log_loss"]
        if not self.search or self.spec.method == "auto" or self.metric not in metrics:
            return []
        return [replace(self, metric=name) for name in metrics]


def resolve(spec: MethodSpec, study: Study, workspace: Workspace) -> Recipe:
    libraries: dict[str, str] = {}
    own, code_file = None, None
    if spec.method.startswith(own_code.PICKLED):
        code_file = workspace.code(spec.method.split(":")[1])
        if not code_file.is_file():
            raise InputError(f"{spec.title} was given to `evaluate` with another workspace.")
        own, libraries = code_file.name.encode(), own_code.libraries_in(code_file.read_bytes())
        method = _own_method(spec.method, libraries)
    elif ":" in spec.method:
        own, libraries = own_code.bundle(spec.method)
        method = _own_method(spec.method, libraries)
        if own:
            write_atomically(code_file := workspace.code(digest(own)), own)
    else:
        method = _built_in(spec.method)
    if spec.sampler:
        method = _with_sampler(method, spec.sampler)
    space = {name: values for name, values in method.space.items() if name not in spec.params}
    budget = study.tuning_budget if spec.on_budget else None
    # Our search resamples within each inner fold, which an estimator's own cannot do.
    stands_in = (
        spec.sampler and method.own_search and spec.params.keys().isdisjoint(method.own_search)
    )
    search = spec.search or (space if budget or stands_in else {})
    aims_at_metric = bool(search or spec.tune_threshold or spec.method == "auto")
    return Recipe(
        spec=spec,
        method=method,
        search=search,
        budget=budget if search else None,
        metric=study.metric if aims_at_metric else None,
        code_file=code_file,
        code=digest(
            code_digest(*_EVERY_TRIAL_CODE, *method.code, *_AIMING_CODE * aims_at_metric),
            own or b"",
        ),
        libraries=versions(*_EVERY_TRIAL_LIBRARIES, *method.libraries) | libraries,
    )


def _own_method(reference: str, libraries: dict[str, str]) -> Method:
    uses_ours = "skewbench" in libraries
    return Method("", reference, code=_ALL_OUR_CODE * uses_ours, libraries=("numba",) * uses_ours)


def _with_sampler(method: Method, sampler: str) -> Method:
    is_ours = sampler in algorithms.__all__
    return replace(
        method,
        code=(*method.code, *["algorithms.sampling"] * is_ours),
        libraries=(*method.libraries, "imbalanced-learn", *["numba"] * is_ours),
    )


def _built_in(name: str) -> Method:
    if name not in METHODS:
        raise unknown("method", name, METHODS)
    for library in METHODS[name].libraries:
        if not installed(library):
            raise InputError(f"The method {name!r} needs {library}: pip install {library}")
    return METHODS[name]
