"""Bringing a model of format 1 up to date, as it is loaded."""

import io
import json
import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from skewbench.algorithms.auto.pool import Pool
from skewbench.tasks.model.classifier import Classifier
from skewbench.tasks.model.encoder import TableEncoder
from skewbench.tasks.model.table_model import TableModel
from skewbench.tasks.records.dataset import Notation, ReadingRules

# From each name in format 1 to today's module, and name.
MOVED = {
    ("skewbench.algorithms.auto.pool", "Pool"): (__name__, "PoolOfFormat1"),
    ("skewbench.tasks.methods.assemble", "snap_categories"): (
        "skewbench.tasks.model.encoder",
        "snap_categories",
    ),
    ("skewbench.tasks.model.encoding", "Encoder"): (
        "skewbench.tasks.model.encoder",
        "TableEncoder",
    ),
}


class PoolOfFormat1(Pool):
    """It doubted every class alike."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        n_classes = len(state["offsets"])
        vars(self).update(state, doubts=np.full(n_classes, 0.03 / n_classes))


def renamed_skops(data: bytes) -> bytes:
    """The same archive, with its types under today's names."""

    def renamed(node: dict[str, Any]) -> dict[str, Any]:
        for keys in (("__module__", "__class__"), ("module_path", "function")):
            if moved := MOVED.get((str(node.get(keys[0])), str(node.get(keys[1])))):
                node.update(zip(keys, moved, strict=True))
        return node

    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(buffer, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "schema.json":
                content = json.dumps(json.loads(content, object_hook=renamed)).encode()
            new.writestr(name, content)
    return buffer.getvalue()


def python_of_format_1(file: Path | io.BytesIO) -> str | None:
    """Only the model's folder says which version saved it."""
    if (
        not isinstance(file, Path)
        or not (listed := file.parent.parent / "python_env.yaml").is_file()
    ):
        return None
    return json.loads(listed.read_bytes())["python"].rpartition(".")[0]


def from_format_1(loaded: Any) -> TableModel:
    """It kept its encoder beside the estimator, which was a pipeline if it had a sampler."""
    old = vars(loaded)
    encoder = TableEncoder(old["encoder"].kinds)
    encoder.parts_ = old["encoder"].parts
    classifier = Classifier(
        Pipeline([("encode", encoder), ("model", old["estimator"])]),
        old["fitted"],
        len(old["classes"]),
        old["calibrator"],
        old["class_weights"],
    )
    notation = Notation(decimal=old["decimal"], date_order=old["date_order"], is_firm=False)
    rules = ReadingRules(
        notations=dict.fromkeys(encoder.kinds, notation),
        has_header=not all(re.fullmatch(r"column_\d+", name) for name in encoder.kinds),
        # It did not record which columns had gaps, so none is remarked on.
        blank_shares=dict.fromkeys(encoder.kinds, 1.0),
    )
    return TableModel(classifier, old["classes"], rules.model_dump_json(exclude_defaults=True))
