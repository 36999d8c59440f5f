"""The files that a run writes to its output folder."""

import re
import shutil
import tempfile
from pathlib import Path

from skewbench.tasks.compare.results import comparison_json
from skewbench.tasks.compare.standings import Standings
from skewbench.tasks.export.model_folder import save_model_folder
from skewbench.tasks.folders import file_name
from skewbench.tasks.records.run import Run
from skewbench.tasks.report import figures
from skewbench.tasks.report.escaping import write_csv
from skewbench.tasks.report.sections import run_page
from skewbench.tasks.score.evaluation import score_table
from skewbench.tasks.workspace import Workspace, write_atomically

_INDEX = ".written"
# An earlier model stays, even if this run has none in its place: it may be in use.
_REPORT_PART = re.compile(r"(tables|figures)/[^/]+|unranked_scores\.csv")


def write_report(run: Run, found: Standings, folder: Path) -> None:
    with figures.styled():
        run_page(run, found).write(folder)
    write_csv(score_table([e for e in run.evaluations if e.training.ranked]), folder / "scores.csv")
    if unranked := [each for each in run.evaluations if not each.training.ranked]:
        write_csv(score_table(unranked), folder / "unranked_scores.csv")
    (folder / "comparison.json").write_text(comparison_json(found.comparisons), encoding="utf-8")


def publish(run: Run, found: Standings, workspace: Workspace, out: Path) -> None:
    """Copy the report and the winners' models, and remove what is left of an earlier report."""
    with tempfile.TemporaryDirectory() as scratch:
        staged = shutil.copytree(workspace.report(run.id), Path(scratch) / "out")
        for dataset in run.datasets:
            if winner := found.winners.get(dataset.name):
                folder = staged / "models" / file_name(dataset.name)
                save_model_folder(folder, dataset, winner.evaluation.training, workspace)
        written = [path.relative_to(staged).as_posix() for path in staged.rglob("*.*")]
        for path in filter(Path.is_file, staged.rglob("*")):
            write_atomically(out / path.relative_to(staged), path.read_bytes())
    index = out / _INDEX
    earlier = set(index.read_text(encoding="utf-8").splitlines()) if index.exists() else set()
    for name in filter(_REPORT_PART.fullmatch, earlier - set(written)):
        (out / name).unlink(missing_ok=True)
    index.write_text("\n".join(written), encoding="utf-8")
