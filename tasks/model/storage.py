"""Saving and loading a model.

A model made of known types is saved with skops, and loading it runs no foreign code. Any other
is pickled, and loads only with the user's consent. What counts as known is decided here, never
by the file.
"""

import io
import json
import os
import zipfile
from contextlib import suppress
from pathlib import Path

import cloudpickle

from skewbench.tasks.errors import InputError, listing
from skewbench.tasks.model import migration
from skewbench.tasks.model.table_model import TableModel
from skewbench.tasks.model.unpickling import PYTHON, ModelUnpickler

FORMAT = 2
TRUST_VARIABLE = "SKEWBENCH_TRUST_MODEL"
FILE_NAME = "model.zip"
_KNOWN_TYPES = set(Path(__file__).with_name("known_types.txt").read_text().split())


def _serialised(model: TableModel) -> tuple[str, bytes]:
    import skops.io

    with suppress(Exception):  # skops cannot write every object
        data = skops.io.dumps(model)
        if _KNOWN_TYPES.issuperset(skops.io.get_untrusted_types(data=data)):
            return "model.skops", data
    return "model.pickle", cloudpickle.dumps(model)


def dump_model(model: TableModel) -> bytes:
    name, data = _serialised(model)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("format.json", json.dumps({"format": FORMAT, "python": PYTHON}))
        archive.writestr(name, data)
    return buffer.getvalue()


def load_model(path: str | Path, trust: bool = False) -> TableModel:
    """Load from a model's folder, or from the file within it."""
    file = Path(path) / "data" / FILE_NAME if Path(path).is_dir() else Path(path)
    return _read(file, str(path), trust)


def read_own_model(payload: bytes) -> TableModel:
    """From a workspace, whose studies' code is run in any case."""
    return _read(io.BytesIO(payload), "The workspace", trust=True)


def _read(file: Path | io.BytesIO, path: str, trust: bool) -> TableModel:
    try:
        with zipfile.ZipFile(file) as archive:
            parts = {name: archive.read(name) for name in archive.namelist()}
        header = json.loads(parts["format.json"])
        found = int(header["format"])
    except (OSError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} does not hold a skewbench model: {error}") from error
    if found > FORMAT:
        raise InputError(
            f"The model has format {found}, and this skewbench reads up to {FORMAT}. Upgrade it."
        )
    if "model.skops" in parts:
        data = migration.renamed_skops(parts["model.skops"]) if found == 1 else parts["model.skops"]
        model = _load_known_types(data)
    elif trust or os.environ.get(TRUST_VARIABLE) == "1":
        python = header.get("python") or migration.python_of_format_1(file)
        moved = migration.MOVED if found == 1 else {}
        model = ModelUnpickler(io.BytesIO(parts["model.pickle"]), moved, python == PYTHON).load()
    else:
        raise InputError(
            "This model holds its author's own code, which loading would run. If you trust it, "
            f"give --trust, or set {TRUST_VARIABLE}=1."
        )
    return migration.from_format_1(model) if found == 1 else model


def _load_known_types(data: bytes) -> TableModel:
    import skops.io

    types = skops.io.get_untrusted_types(data=data)
    if foreign := set(types) - _KNOWN_TYPES:
        raise InputError(f"The model holds types that are not allowed: {listing(foreign)}.")
    return skops.io.loads(data, trusted=types)
