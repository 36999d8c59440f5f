"""What all records share, and how content is named."""

import hashlib
import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict


def digest(*parts: Any) -> str:
    """A short name for content: bytes as they are, a file by its bytes, anything else as JSON."""
    return hashlib.sha256(b"".join(map(_hash, parts))).hexdigest()[:32]


def _hash(part: Any) -> bytes:
    if isinstance(part, Path):
        with part.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    data = part if isinstance(part, bytes) else json.dumps(part, default=repr).encode()
    return hashlib.sha256(data).digest()


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)
