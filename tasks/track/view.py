"""Logging a run to MLflow. Every step looks at what is there, so any can be done again."""

from collections.abc import Iterator

from mlflow import MlflowClient, entities

from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.run import Run
from skewbench.tasks.track.addresses import Page, mlflow_ui
from skewbench.tasks.track.child import log_child
from skewbench.tasks.track.entries import (
    COMPLETE_TAG,
    FLOW_RUN_TAG,
    NOTE_TAG,
    PARENT_TAG,
    RUN_TAG,
    metric,
    milliseconds,
    params,
)
from skewbench.tasks.workspace import Workspace


def page_of(parent: entities.Run, workspace: Workspace) -> Page:
    info, tags = parent.info, parent.data.tags
    url = f"{mlflow_ui(workspace)}/#/experiments/{info.experiment_id}/runs/{info.run_id}"
    view = "?workflowType=machine_learning"
    has_report = COMPLETE_TAG in tags and workspace.report(tags[RUN_TAG]).is_dir()
    report = f"{url}/artifacts/report.html{view}" if has_report else None
    return Page(info.run_id, url + view, report)


def search(client: MlflowClient, experiments: list[str], query: str) -> Iterator[entities.Run]:
    """Every matching run, deleted ones too."""
    token = None
    while experiments:
        page = client.search_runs(experiments, query, entities.ViewType.ALL, page_token=token)
        yield from page
        if not (token := page.token):
            return


class RunView:
    """The parent run for one study run, and a child for each data set and method."""

    def __init__(
        self, client: MlflowClient, experiment: str, run: Run, workspace: Workspace
    ) -> None:
        self._client, self._experiment, self._run = client, experiment, run
        self._workspace = workspace
        self._tags = {RUN_TAG: run.id, "study": run.study.name, "mlflow.source.name": "skewbench"}
        found = search(client, [experiment], f"tags.`{FLOW_RUN_TAG}` = '{run.id}'")
        self._parent = next(found, None) or self._open_parent()

    @property
    def page(self) -> Page:
        return page_of(self._parent, self._workspace)

    def _open_parent(self) -> entities.Run:
        run = self._run
        note = f"[This run in Prefect]({run.prefect_url})" if run.prefect_url else ""
        tags = self._tags | {FLOW_RUN_TAG: run.id, NOTE_TAG: note}
        return self._client.create_run(self._experiment, milliseconds(run.started), tags, run.title)

    def log_children(self, only: Dataset | None = None) -> dict[tuple[str, str], str]:
        """The children's ids, by data set and method."""
        datasets = {each.name: each for each in ([only] if only else self._run.datasets)}
        children, tags = self._logged(only), self._tags | {PARENT_TAG: self._parent.info.run_id}
        for evaluation in self._run.evaluations:
            name, method = evaluation.training.dataset, evaluation.training.method
            if name in datasets and (name, method) not in children:
                children[name, method] = log_child(
                    self._client,
                    self._experiment,
                    tags,
                    self._run,
                    datasets[name],
                    evaluation,
                    self._workspace,
                )
        return children

    def _logged(self, only: Dataset | None) -> dict[tuple[str, str], str]:
        query, children = f"tags.`{PARENT_TAG}` = '{self._parent.info.run_id}'", {}
        query += f" and params.dataset_digest = '{only.digest}'" if only else ""
        for child in list(search(self._client, [self._experiment], query)):
            info, tags = child.info, child.data.tags
            if tags.get(RUN_TAG) != self._run.id:  # a user's own
                continue
            if info.status != "RUNNING":
                children[tags["dataset"], tags["method"]] = info.run_id
            elif info.lifecycle_stage == "active":  # its logging was cut short
                self._client.set_terminated(info.run_id, "KILLED")
                self._client.delete_run(info.run_id)
        return children

    def close(self) -> None:
        run, client, parent = self._run, self._client, self._parent.info.run_id
        counts = [metric(f"trials_{kind}", count) for kind, count in run.trial_counts.items()]
        settings = run.study.model_dump(include={"metric", "control", "seed", "tuning_budget"})
        settings |= run.study.splitting.model_dump() if run.study.splitting else {}
        client.log_batch(parent, counts, params(settings | run.versions))
        if (report := self._workspace.report(run.id)).is_dir():
            for part in report.iterdir():
                if part.name != "predictions":  # they name the user's rows
                    client.log_artifact(parent, str(part))  # a file or a folder
        if run.finished:
            has_failures = any(each.training.failures for each in run.evaluations)
            status = "FAILED" if has_failures else "FINISHED"
            client.set_terminated(parent, status, milliseconds(run.finished))
        elif self._parent.info.status == "RUNNING":
            client.set_terminated(parent, "KILLED", milliseconds(run.updated or run.started))
        client.set_tag(parent, COMPLETE_TAG, "true")
        self._parent = client.get_run(parent)
