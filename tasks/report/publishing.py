"""Putting a run's report, models and summary in its output folder, all at once."""

import json
import re
import shutil
from contextlib import suppress
from pathlib import Path

from skewbench.tasks.folders import file_name
from skewbench.tasks.records.base import digest
from skewbench.tasks.records.run import Champion, Run, Summary
from skewbench.tasks.swap import files_in, link_or_copy, swapping
from skewbench.tasks.workspace import Workspace

_INDEX, _EARLIER = ".written", "earlier-models"
_REPORT_PART = re.compile(r"(tables|figures|predictions)/[^/]+|unranked_scores\.csv")


def publish_results(run: Run, summary: Summary, workspace: Workspace, out: Path) -> Summary:
    """The summary as it was written, which tells of any model that was set aside."""
    with workspace.lock(f"out-{digest(str(out.resolve()))}"), swapping(out) as (new, removed):
        shutil.copytree(workspace.report(run.id), new, dirs_exist_ok=True)
        for dataset, model in run.models.items():
            _save(new / "models" / file_name(dataset), dataset, model, run, workspace)
        index = "\n".join(sorted(name.as_posix() for name in files_in(new)))
        (new / _INDEX).write_text(index, encoding="utf-8")
        with suppress(OSError):
            earlier = (out / _INDEX).read_text(encoding="utf-8").splitlines()
            removed.update(map(Path, filter(_REPORT_PART.fullmatch, earlier)))

        notes, keys = [], _published_keys(out)
        for folder in _earlier_models(out):
            names, is_replaced = files_in(folder), (new / "models" / folder.name).exists()
            removed.update(folder.relative_to(out) / name for name in names)
            if not (is_replaced and workspace.reusable(keys.get(folder.name, ""))):
                aside = Path(_EARLIER, f"{folder.name}-{digest(folder / 'MLmodel')[:8]}")
                for name in names:
                    link_or_copy(folder / name, new / aside / name)
                notes.append(f"The model that was in models/{folder.name} is now in {aside}.")
        summary = summary.model_copy(update={"notes": notes})
        (new / "summary.json").write_text(summary.model_dump_json(indent=2), encoding="utf-8")
    return summary


def _save(folder: Path, dataset: str, model: Champion, run: Run, workspace: Workspace) -> None:
    from skewbench.tasks.export.model_folder import save_model_folder  # which imports MLflow

    source = run if model.run == run.id else workspace.load_run(model.run)
    assert source is not None
    training = source.scored[dataset, model.method].training
    save_model_folder(folder, source.dataset(dataset), training, workspace)


def _earlier_models(out: Path) -> list[Path]:
    found = sorted((out / "models").glob("*/MLmodel"))
    return [file.parent for file in found if b"skewbench" in file.read_bytes()]


def _published_keys(out: Path) -> dict[str, str]:
    """By folder, the key under which a workspace may have another copy of its model."""
    with suppress(OSError, ValueError, KeyError):
        models = json.loads((out / "summary.json").read_bytes())["models"]
        return {file_name(dataset): each["model"] for dataset, each in models.items()}
    return {}
