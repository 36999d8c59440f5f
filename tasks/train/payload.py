"""What a trial keeps in the workspace: its predictions, and the search that led to them."""

import io
from dataclasses import fields

import numpy as np

from skewbench.algorithms.arrays import Floats
from skewbench.algorithms.scoring import Predictions
from skewbench.tasks.train.search import OutOfFold

_LARGEST_SEARCH_BYTES = 20_000_000
_SEARCH = "search_"


def pack(predictions: Predictions, search: OutOfFold | None, scale: Floats | None) -> bytes:
    parts: dict = vars(predictions) | {"scale": scale}
    arrays = {name: each for name, each in parts.items() if each is not None}
    if search and search.scores.nbytes <= _LARGEST_SEARCH_BYTES:
        arrays |= {_SEARCH + name: each for name, each in vars(search).items()}
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def unpack_predictions(payload: bytes) -> Predictions:
    arrays = np.load(io.BytesIO(payload))
    return Predictions(*(arrays.get(field.name) for field in fields(Predictions)))


def unpack_scale(payload: bytes) -> Floats | None:
    return np.load(io.BytesIO(payload)).get("scale")


def unpack_search(payload: bytes) -> OutOfFold | None:
    arrays = np.load(io.BytesIO(payload))
    if f"{_SEARCH}scores" not in arrays:
        return None
    return OutOfFold(*(arrays[_SEARCH + field.name][()] for field in fields(OutOfFold)))
