"""From command-line options to a study."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from skewbench.tasks.errors import InputError, unknown
from skewbench.tasks.ingest.catalogue import look_up
from skewbench.tasks.methods.defaults import with_repeats
from skewbench.tasks.methods.registry import METHODS
from skewbench.tasks.study import GOALS, DatasetSpec, MethodSpec, Study
from skewbench.tasks.study_file import anchored, built_in_studies, load_study, validated

_TABLE_OPTIONS = ["target", "positive", "drop", "keep", "categorical", "group", "time"]
_TABLE_OPTIONS += ["split_duplicates", "encoding", "decimal", "date_order"]
_STUDY_OPTIONS = ["control", "metric", "seed"]


def given(options: Namespace, names: list[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def table_options(options: Namespace) -> dict[str, Any]:
    return given(options, _TABLE_OPTIONS)


def study_source(options: Namespace) -> str | None:
    """The study that the sources name, unless they are data files."""
    sources = options.sources or ["quick"]
    studies = [each for each in sources if _is_study(each)]
    if studies and len(sources) > 1:
        raise InputError(f"{studies[0]} is a study; give one study, or only data files.")
    return studies[0] if studies else None


def changes_the_study(options: Namespace) -> bool:
    return bool(
        given(
            options,
            [*_TABLE_OPTIONS, *_STUDY_OPTIONS, *GOALS, "methods", "datasets", "repeats", "test"],
        )
    )


def study_from(options: Namespace) -> Study:
    if source := study_source(options):
        study = load_study(source)
    else:
        files = [{"path": Path(each)} for each in options.sources]
        study = validated({"datasets": files})
        study = study.model_copy(update={"name": study.datasets[0].title})
    fields = dict(study) | given(options, _STUDY_OPTIONS) | _goal(options)
    datasets = [_dataset(study, name) for name in options.datasets or ()] or study.datasets
    fields["datasets"] = [dict(spec) | table_options(options) for spec in datasets]
    if options.test:
        if len(datasets) > 1:
            raise InputError("--test is for one data set. In a study, give each a `score_on`.")
        fields["datasets"][0]["score_on"] = options.test
    if options.methods:
        fields["methods"] = [_method(study, name) for name in options.methods]
        if options.control is None and study.control not in options.methods:
            fields["control"] = None
    if options.repeats:
        fields["splitting"] = with_repeats(study.splitting, options.repeats)
    study = anchored(validated(fields), Path.cwd())
    for spec in study.datasets:
        if spec.catalogue:
            look_up(spec.catalogue, study.suite)
    for method in study.methods:
        if ":" not in method.method and method.method not in METHODS:
            raise unknown("method", method.method, METHODS)
    return study


def _goal(options: Namespace) -> dict[str, Any]:
    """A goal or a metric on the command line takes the place of the study's goal."""
    goal = given(options, list(GOALS))
    if options.metric and (rivals := [key for key in goal if GOALS[key] != options.metric]):
        flag = f"--{rivals[0].replace('_', '-')}"
        raise InputError(f"{flag} picks the winner by {GOALS[rivals[0]]}, so leave out --metric.")
    return dict.fromkeys(GOALS) | goal if goal or options.metric else {}


def _is_study(source: str) -> bool:
    if source in built_in_studies() or source.lower().endswith(".toml"):
        return True
    return not (Path(source).exists() or Path(source).suffix or "/" in source)


def _dataset(study: Study, name: str) -> DatasetSpec:
    """The study's own entry of that name, with its settings; or else the catalogue's."""
    return {spec.title: spec for spec in study.datasets}.get(name) or DatasetSpec(catalogue=name)


def _method(study: Study, name: str) -> MethodSpec:
    own = {spec.title: spec for spec in study.methods}
    if name not in own and name not in METHODS and ":" not in name:
        raise unknown("method", name, [*own, *METHODS])
    return own.get(name) or MethodSpec(method=name)
