"""Studies as TOML: the built-in ones and a user's own."""

import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from skewbench.tasks.errors import InputError, unknown
from skewbench.tasks.study import Study, map_leaves


def built_in_studies() -> dict[str, Path]:
    folder = Path(str(files("skewbench.deployments"))) / "studies"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_study(source: str | Path) -> Study:
    """A built-in study by name, or a study file. Its paths are relative to that file."""
    path, built_in = Path(source), built_in_studies()
    if path.suffix.lower() != ".toml":
        if str(source) not in built_in:
            raise unknown("study", str(source), built_in)
        path = built_in[str(source)]
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return anchored(validated({"name": path.stem} | fields), path.resolve().parent)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error


def validated(fields: dict[str, Any]) -> Study:
    try:
        return Study.model_validate(fields)
    except ValidationError as error:
        raise InputError(" ".join(map(_in_words, error.errors()))) from error


def anchored(study: Study, folder: Path) -> Study:
    """The study with its files' paths made absolute, and its names as they were."""
    datasets = [
        spec.model_copy(update={"path": folder / spec.path.expanduser()}) if spec.path else spec
        for spec in study.datasets
    ]

    def absolute(value: Any) -> Any:
        return str(folder / value) if isinstance(value, str) and ".py:" in value else value

    methods = []
    for spec in study.methods:
        fields = {
            name: getattr(spec, name) for name in ("method", "params", "search", "sampler_params")
        }
        title = {"name": spec.title} if ".py:" in spec.method else {}
        methods.append(spec.model_copy(update=map_leaves(absolute, fields) | title))
    return study.model_copy(update={"datasets": datasets, "methods": methods})


def _in_words(error: Any) -> str:
    place = " ".join(f"#{part + 1}" if isinstance(part, int) else part for part in error["loc"])
    message = error["msg"].removeprefix("Value error, ")
    return f"{place}: " * bool(place) + message + "." * (message[-1] not in ".?")
