"""The workspace: the source of truth, of which Prefect and MLflow are views.

It holds no absolute paths, so it can be moved. Files appear whole or not at all.
"""

import json
import os
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from skewbench.tasks.errors import InputError
from skewbench.tasks.records.run import Run, RunHeading
from skewbench.tasks.records.training import Outcome

FORMAT = 1
DEFAULT_WORKSPACE = Path(".skewbench")


@contextmanager
def drafted(neighbour: Path) -> Iterator[Path]:
    """A new file's path in the same folder. It is deleted unless the block has renamed it."""
    neighbour.parent.mkdir(parents=True, exist_ok=True)
    draft = neighbour.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft that takes the place of `path` if the block ends well."""
    with drafted(path) as draft:
        yield draft
        draft.replace(path)


def write_atomically(path: Path, data: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(data)


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def open(cls, root: str | os.PathLike[str]) -> Self:
        """Open the workspace at `root`, making it if there is none."""
        workspace = cls(Path(root).expanduser().resolve())
        marker = workspace.root / "workspace.json"
        try:
            if not marker.exists():
                write_atomically(marker, json.dumps({"format": FORMAT}).encode())
            found = int(json.loads(marker.read_bytes())["format"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"Cannot use {root} as a workspace: {error}") from error
        if found > FORMAT:
            raise InputError(
                f"The workspace {root} has format {found}, and this skewbench reads up to "
                f"{FORMAT}. Upgrade skewbench, or use another --workspace."
            )
        return workspace

    @property
    def mlflow_store(self) -> Path:
        return self.root / "mlflow.db"

    @property
    def kept(self) -> Path:
        """The latest comparisons and figures."""
        return self.root / "kept"

    def table(self, digest: str) -> Path:
        return self.root / "datasets" / f"{digest}.parquet"

    def reading(self, digest: str) -> Path:
        """The record of what a source's bytes became, under given options."""
        return self.root / "readings" / f"{digest}.json"

    def download(self, name: str) -> Path:
        return self.root / "downloads" / name

    def code(self, digest: str) -> Path:
        """A user's own method, as it is sent to workers."""
        return self.root / "code" / digest

    def split(self, digest: str) -> Path:
        return self.root / "splits" / f"{digest}.npz"

    def checkpoint(self, key: str) -> Path:
        return self.root / "checkpoints" / f"{key}.zip"

    def run(self, run_id: str) -> Path:
        return self.root / "runs" / f"{run_id}.jsonl"

    def report(self, run_id: str) -> Path:
        return self.root / "reports" / run_id

    def lock(self, name: str) -> FileLock:
        """A lock among processes, which the system frees if its holder dies."""
        return FileLock(self.root / "locks" / f"{name}.lock", thread_local=False)

    def is_locked(self, name: str) -> bool:
        with suppress(Timeout), self.lock(name).acquire(blocking=False):
            return False
        return True

    def save_checkpoint(self, outcome: Outcome, payload: bytes) -> None:
        with replacing(self.checkpoint(outcome.key)) as draft, zipfile.ZipFile(draft, "w") as out:
            out.writestr("outcome.json", outcome.model_dump_json())
            out.writestr("payload", payload)

    def reusable(self, key: str) -> Outcome | None:
        """The outcome kept under `key`, unless there is none or its checksums fail."""
        try:
            with zipfile.ZipFile(self.checkpoint(key)) as archive:
                archive.read("payload")
                outcome = Outcome.model_validate_json(archive.read("outcome.json"))
        except Exception:  # damage can surface as nearly any error, and all mean "compute it"
            return None
        return outcome.model_copy(update={"reused": True})

    def payload(self, key: str) -> bytes:
        with zipfile.ZipFile(self.checkpoint(key)) as archive:
            return archive.read("payload")

    def save_run(self, run: Run) -> None:
        lines = (record.model_dump_json() for record in (run.heading, run))
        write_atomically(self.run(run.id), "\n".join(lines).encode())

    def load_run(self, run_id: str) -> Run | None:
        """None if it is damaged, or has just been pruned."""
        with suppress(OSError, ValueError):
            return Run.model_validate_json(self.run(run_id).read_bytes().partition(b"\n")[2])
        return None

    def runs(self) -> list[RunHeading]:
        """Oldest first."""
        headings = []
        for path in self.root.glob("runs/*.jsonl"):
            with suppress(OSError, ValueError), path.open("rb") as lines:
                headings.append(RunHeading.model_validate_json(lines.readline()))
        return sorted(headings, key=lambda run: run.started)
