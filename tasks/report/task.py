import re
from functools import partial
from pathlib import Path

from prefect.artifacts import create_markdown_artifact

from skewbench.tasks.compare.standings import Standings
from skewbench.tasks.kept import kept_in
from skewbench.tasks.records.run import Run, Summary
from skewbench.tasks.report.comparison_tables import ranking_markdown
from skewbench.tasks.report.escaping import markdown
from skewbench.tasks.report.files import write_report
from skewbench.tasks.report.publishing import publish_results
from skewbench.tasks.stage import stage
from skewbench.tasks.track.scribe import by_scribe
from skewbench.tasks.workspace import Workspace


@stage("report")
def report(run: Run, found: Standings, workspace: Workspace) -> None:
    with kept_in(workspace.kept):
        write_report(run, found, workspace.report(run.id))
    main = found.comparisons[run.study.metric]
    # Prefect shows the key as the title, and lists the artifacts that share one as its history.
    key = "-".join(["ranking", *re.findall("[a-z0-9]+", run.study.name.lower())])
    create_markdown_artifact(
        ranking_markdown(main), key, f"The ranking of {markdown(run.study.name)}"
    )


@stage("publish")
def publish(run: Run, summary: Summary, workspace: Workspace, out: Path) -> Summary:
    return by_scribe(partial(publish_results, run, summary, workspace, out))
