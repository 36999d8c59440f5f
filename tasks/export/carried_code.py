"""The part of skewbench that a model needs in order to predict."""

import io
import zipfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_PACKAGES = "skewbench.algorithms", *(f"skewbench.tasks.{name}" for name in ("model", "values"))
_MODULES = "skewbench", "skewbench.tasks", "skewbench.tasks.errors", "skewbench.tasks.records"
_RECORDS = "skewbench.tasks.records.base", "skewbench.tasks.records.dataset"
# What that code imports, whichever method the model is of.
LIBRARIES = (
    "cloudpickle",
    "numpy",
    "pandas",
    "pyarrow",
    "pydantic",
    "scikit-learn",
    "scipy",
    "skops",
)


@cache
def carried_code() -> bytes:
    """As a zip archive, whose bytes depend only on the code."""
    files: dict[str, Path] = {}
    for name in (*_PACKAGES, *_MODULES, *_RECORDS):
        file = source_of(name)
        inner = Path(*name.split("."))
        inner = inner if file.stem == "__init__" else inner.parent
        found = file.parent.rglob("*") if name in _PACKAGES else [file]
        wanted = (each for each in found if each.suffix in (".py", ".txt"))
        files |= {(inner / each.relative_to(file.parent)).as_posix(): each for each in wanted}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, file in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(name), file.read_bytes(), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def source_of(module: str) -> Path:
    spec = find_spec(module)
    assert spec is not None and spec.origin is not None, module
    return Path(spec.origin)
