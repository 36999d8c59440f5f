"""What the flow makes of the parameters that Prefect has stored for it."""

from pathlib import Path

from prefect import get_client
from prefect.context import FlowRunContext
from prefect.runtime import flow_run

from skewbench.tasks.folders import default_out, out_folder
from skewbench.tasks.study import Study


def run_name() -> str:
    study = flow_run.parameters.get("study", "quick")
    name = Path(study).stem if isinstance(study, str) else dict(study).get("name", "study")
    return f"{name} {flow_run.scheduled_start_time.astimezone():%Y-%m-%d %H:%M:%S}"


def forget_secrets(study: Study) -> None:
    """A `Study` is stored without its addresses' passwords, but a plain dict is stored as given."""
    context = FlowRunContext.get()
    assert context and context.flow_run
    stored, public = context.flow_run.parameters, study.model_dump(mode="json")
    has_address = any(spec.url for spec in study.datasets)
    if has_address and isinstance(stored.get("study"), dict) and stored["study"] != public:
        with get_client(sync_client=True) as client:
            client.update_flow_run(context.flow_run.id, parameters=stored | {"study": public})


def results_folder(study: Study, out: Path | None) -> Path:
    """A deployment's folder is for its own study; a custom run of another goes elsewhere."""
    context = FlowRunContext.get()
    assert context and context.flow_run
    if context.flow_run.deployment_id:
        with get_client(sync_client=True) as client:
            deployment = client.read_deployment(context.flow_run.deployment_id)
        usual, given = deployment.parameters, context.flow_run.parameters
        if all(usual.get(name) == given.get(name) for name in ("study", "out")):
            return out_folder(study.name, out, study.files)
        if usual.get("out") == given.get("out"):
            taken, out = out or default_out(deployment.name), default_out(study.name)
            if out.resolve() == taken.resolve():
                out = out.with_name(f"{out.name}-custom")
    return out_folder(study.name, out, study.files)
