from prefect import get_run_logger
from prefect.events import emit_event

from skewbench.tasks.compare.history import previous_run
from skewbench.tasks.decide.decisions import decided
from skewbench.tasks.decide.predictions import write_predictions
from skewbench.tasks.decide.wording import champion_in_words
from skewbench.tasks.folders import file_name
from skewbench.tasks.records.run import Run
from skewbench.tasks.stage import stage
from skewbench.tasks.train.assignment import Assignment
from skewbench.tasks.train.task import current_trainer

REGRESSION_EVENT = "skewbench.regression"


@stage("decide")
def decide(run: Run, work: list[Assignment]) -> Run:
    """The run, with its advice. It tells Prefect if a score or a champion has got worse."""
    trainer = current_trainer()
    run = decided(run, previous_run(run, trainer.workspace), work, trainer)
    for dataset in run.datasets:
        path = (
            trainer.workspace.report(run.id) / "predictions" / f"{file_name(dataset.name)}.parquet"
        )
        write_predictions(run, dataset, trainer.workspace, path)
    decayed = {name: check for name, check in run.champion_checks.items() if check.decayed}
    for name, check in decayed.items():
        get_run_logger().warning("%s", champion_in_words(name, check))
    if run.changes and (decayed or any(move.is_regression for move in run.changes.moves)):
        checks = {name: check.model_dump(mode="json") for name, check in decayed.items()}
        emit_event(
            REGRESSION_EVENT,
            {"prefect.resource.id": f"skewbench.study.{run.study.name}"},
            payload=run.changes.model_dump(mode="json") | {"decayed": checks},
        )
    return run
