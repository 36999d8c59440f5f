"""One call from a DataFrame and estimators to scores and a comparison."""

import io
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from skewbench.deployments.session import prefect_session
from skewbench.tasks.compare.results import Comparison, Versus
from skewbench.tasks.compare.standings import standings
from skewbench.tasks.errors import InputError
from skewbench.tasks.ingest.raw_table import column_names
from skewbench.tasks.methods.defaults import with_repeats
from skewbench.tasks.methods.own_code import stored
from skewbench.tasks.records.base import digest
from skewbench.tasks.score.evaluation import score_table
from skewbench.tasks.study import DatasetSpec, MethodSpec
from skewbench.tasks.study_file import anchored, validated
from skewbench.tasks.values.text import as_text
from skewbench.tasks.workspace import DEFAULT_WORKSPACE, Workspace, write_atomically


@dataclass(frozen=True)
class Results:
    verdict: str
    scores: pd.DataFrame  # dataset, method, split, metric, score
    comparison: pd.DataFrame  # a row for each metric and method
    failures: list[str]
    report: Path
    beats: list[tuple[str, str]]  # all that is claimed on the study's metric, as (better, worse)
    lead_is_real: bool

    def __repr__(self) -> str:
        return "\n".join([self.verdict, *self.failures, f"Report: {self.report}"])


def evaluate(
    data: pd.DataFrame,
    target: str,
    methods: Mapping[str, Any] | Sequence[Any] = (),
    *,
    name: str = "table",
    repeats: int | None = None,
    workspace: str | Path = DEFAULT_WORKSPACE,
    out: str | Path | None = None,
    jobs: int | None = None,
    **settings: Any,
) -> Results:
    """Compare methods on a table, through the same flow as `skewbench run`.

    Each of `methods` is an estimator, a built-in method's name, or a dict as in a study file,
    whose "method" may be an estimator. A mapping names them. `settings` are the keys of a study
    (`metric`, `control`, `seed`, ...) and of its data set (`positive`, `drop`, `group`, ...).
    """
    store = Workspace.open(workspace)
    reading = {key: settings.pop(key) for key in list(settings) if key in DatasetSpec.model_fields}
    named = methods.items() if isinstance(methods, Mapping) else (("", each) for each in methods)
    fields = {
        "name": name,
        "datasets": [{"name": name, "path": _stored(data, store), "target": target} | reading],
        "methods": [_method(title, method, store) for title, method in named],
    }
    study = validated(fields | settings)
    if repeats is not None:
        study = validated(dict(study) | {"splitting": with_repeats(study.splitting, repeats)})
    study = anchored(study, Path.cwd())
    importing = partial(import_module, "skewbench.flows")
    with prefect_session(workspace, meanwhile=importing), _quiet_prefect():
        from skewbench.flows.pipeline import StudyFailed, benchmark

        try:
            summary = benchmark(study, store.root, Path(out) if out else None, jobs=jobs)
        except StudyFailed as failed:
            summary = failed.summary
    run = store.load_run(summary.prefect_flow_run_id)
    assert run is not None
    scores = score_table([each for each in run.evaluations if each.training.ranked])
    comparisons = standings(run).comparisons
    main, table = comparisons[run.study.metric], _as_frame(comparisons)
    return Results(
        main.verdict, scores, table, summary.failures, summary.report, main.beats, main.lead_is_real
    )


@contextmanager
def _quiet_prefect() -> Iterator[None]:
    """Keep a line for every task off the screen. Prefect's UI still gets them."""
    from prefect.logging import get_logger
    from prefect.logging.handlers import PrefectConsoleHandler

    get_logger()  # Prefect sets its handlers up on first use
    handlers = [*logging.getLogger().handlers, *logging.getLogger("prefect").handlers]
    levels = {each: each.level for each in handlers if isinstance(each, PrefectConsoleHandler)}
    for handler in levels:
        handler.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for handler, level in levels.items():
            handler.setLevel(level)


def _stored(data: pd.DataFrame, workspace: Workspace) -> Path:
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"data must be a pandas DataFrame, not {type(data).__name__}.")
    frame = data.set_axis(column_names([*map(str, data.columns)]), axis=1).reset_index(drop=True)
    # Parquet cannot hold a column of mixed types.
    for name in frame.columns[frame.dtypes == "object"]:
        frame[name] = as_text(frame[name])
    frame.attrs, buffer = {}, io.BytesIO()
    frame.to_parquet(buffer)
    write_atomically(path := workspace.table(digest(buffer.getvalue())), buffer.getvalue())
    return path


def _method(title: str, given: Any, workspace: Workspace) -> dict[str, Any]:
    fields = dict(given) if isinstance(given, Mapping | MethodSpec) else {"method": given}
    if not isinstance(estimator := fields.get("method", ""), str):
        reference = stored(estimator, workspace)
        fields = {"name": reference.rpartition(":")[2]} | fields | {"method": reference}
    return fields | ({"name": title} if title else {})


def _as_frame(comparisons: dict[str, Comparison]) -> pd.DataFrame:
    rows = [
        {"metric": metric, "method": method, "rank": rank, "mean": result.means[method]}
        | {"control": result.control, "verdict": result.standing(method, str(result.control))}
        | pd.json_normalize(versus.model_dump(), sep="_").iloc[0].to_dict()
        for metric, result in comparisons.items()
        for method, rank in result.ranks.items()
        for versus in [result.versus_control.get(method, Versus())]
    ]
    return pd.DataFrame(rows).drop(columns=["effect", "odds"], errors="ignore")
