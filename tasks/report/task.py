from pathlib import Path

from prefect.artifacts import create_markdown_artifact

from skewbench.tasks.compare.standings import Standings
from skewbench.tasks.records.base import digest
from skewbench.tasks.records.run import Run
from skewbench.tasks.report.comparison_tables import ranking_table
from skewbench.tasks.report.escaping import markdown
from skewbench.tasks.report.files import publish, write_report
from skewbench.tasks.stage import stage
from skewbench.tasks.workspace import Workspace


@stage("report")
def report(run: Run, found: Standings, workspace: Workspace, out: Path) -> None:
    write_report(run, found, workspace.report(run.id))
    publish(run, found, workspace, out)
    main = found.comparisons[run.study.metric]
    table = ranking_table(main, run.study.rope)
    rows = [
        table.header,
        ["---"] * len(table.header),
        *([c.text for c in row] for row in table.rows),
    ]
    lines = [markdown(main.verdict), "", *(f"| {' | '.join(map(markdown, row))} |" for row in rows)]
    key = f"ranking-{digest(run.study.name)[:8]}"
    create_markdown_artifact("\n".join(lines), key, f"The ranking of {markdown(run.study.name)}")
