"""Studies as TOML: the built-in ones and a user's own."""

import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError

from skewbench.tasks.errors import InputError, listing, unknown
from skewbench.tasks.fold_files import holds_folds, partition_of
from skewbench.tasks.study import FILES, SETTINGS, DatasetSpec, Study, map_leaves


def built_in_studies() -> dict[str, Path]:
    folder = Path(str(files("skewbench.deployments"))) / "studies"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_study(source: str | Path) -> Study:
    """A built-in study by name, or a study file. Its paths are relative to that file."""
    path = study_path(source)
    try:
        return anchored(validated(written_fields(path)), path.resolve().parent)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error


def study_path(source: str | Path) -> Path:
    if Path(source).suffix.lower() == ".toml":
        return Path(source)
    if str(source) not in (built_in := built_in_studies()):
        raise unknown("study", str(source), built_in)
    return built_in[str(source)]


def written_fields(path: Path) -> dict[str, Any]:
    """As the file has them. With a suite and no data sets, those of that suite's study."""
    fields = {"name": path.stem} | _toml(path)
    if "suite" in fields and "datasets" not in fields:
        for other in map(_toml, built_in_studies().values()):
            if other.get("suite") == fields["suite"]:
                return fields | {"datasets": other["datasets"]}
    return fields


def as_toml(fields: dict[str, Any]) -> str:
    """TOML has no null, so studies write "None"."""
    return tomli_w.dumps(map_leaves(lambda value: "None" if value is None else value, fields))


def _toml(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8-sig"))


def validated(fields: dict[str, Any]) -> Study:
    try:
        study = Study.model_validate(fields)
    except ValidationError as error:
        raise InputError(" ".join(dict.fromkeys(map(_in_words, error.errors())))) from error
    _refuse_folds_as_data_sets(study)
    return study


def _refuse_folds_as_data_sets(study: Study) -> None:
    """Not in the schema, by which the runs that did so are still read."""
    folds: dict[Path, list[str]] = {}
    for path in dict.fromkeys(spec.path for spec in study.datasets if spec.path):
        if stem := partition_of(path):
            folds.setdefault(path.with_name(stem), []).append(path.name)
    for partition, names in folds.items():
        if len(names) > 1:
            raise InputError(
                f"{listing(names, most=3)} are folds of one data set, and would be tested as "
                "separate ones. Give their folder instead; in a study, as "
                f'{{ keel = "{partition.parent}" }}.'
            )


def anchored(study: Study, folder: Path) -> Study:
    """The study with its files' paths made absolute, and its names as they were."""

    def absolute(value: Any) -> Any:
        return str(folder / value) if isinstance(value, str) and ".py:" in value else value

    methods = []
    for spec in study.methods:
        fields = {name: getattr(spec, name) for name in ("method", "sampler", *SETTINGS)}
        title = {"name": spec.title} if ".py:" in spec.method else {}
        methods.append(spec.model_copy(update=map_leaves(absolute, fields) | title))
    datasets = [_anchored_data(spec, folder) for spec in study.datasets]
    fields = {"datasets": datasets, "methods": methods, "own_metric": absolute(study.own_metric)}
    return study.model_copy(update=fields)


def _anchored_data(spec: DatasetSpec, folder: Path) -> DatasetSpec:
    paths = {key: folder / path.expanduser() for key in FILES if (path := getattr(spec, key))}
    if list(paths) == ["path"] and holds_folds(paths["path"]):
        paths = {"path": None, "keel": paths["path"]}
    return spec.model_copy(update=paths)


def _in_words(error: Any) -> str:
    place = " ".join(f"#{part + 1}" if isinstance(part, int) else part for part in error["loc"])
    message = error["msg"].removeprefix("Value error, ")
    return f"{place}: " * bool(place) + message + "." * (message[-1] not in ".?")
