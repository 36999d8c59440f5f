"""Which model stands for each data set, from one run to the next."""

from skewbench.tasks.compare.standings import Winner
from skewbench.tasks.folders import file_name
from skewbench.tasks.records.run import Champion, Run
from skewbench.tasks.records.training import Status
from skewbench.tasks.workspace import Workspace


def crown(run: Run, winners: dict[str, Winner], previous: Run | None, workspace: Workspace) -> Run:
    """The run, with its champions and the models for its output folder.

    Those are the same, unless the study no longer has a champion's method.
    """
    champions, models = dict(previous.champions if previous else {}), {}
    methods = {spec.title for spec in run.study.methods if spec.ranked}
    for name in (dataset.name for dataset in run.datasets):
        holder, winner = champions.get(name), winners.get(name)
        if holder and not _can_stay(holder, name, run, workspace):
            holder = None
        best = winner and _champion(run, name, winner.evaluation.training.method, "It scored best.")
        if holder and holder.method not in methods:
            champions[name] = _staying(holder, "It is not in this run")
            models[name] = best
        elif champion := _after_defence(run, name, holder, winner) if holder else best:
            champions[name] = models[name] = champion
    chosen = {name: model for name, model in models.items() if model}
    return run.model_copy(update={"champions": champions, "models": chosen})


def model_lines(run: Run) -> list[str]:
    """Which model is where, for the report and the terminal."""
    lines = []
    for dataset, model in run.models.items():
        line, champion = f"models/{file_name(dataset)} holds {model.method}", run.champions[dataset]
        if model == champion:
            lines.append(f"{line}, the champion. {model.reason}")
        else:
            lines.append(
                f"{line}, this run's best. The champion in MLflow's registry is still "
                f"{champion.method}, which is not in this run."
            )
    return lines


def _can_stay(holder: Champion, dataset: str, run: Run, workspace: Workspace) -> bool:
    """Whether its model is still at hand, and answers the question that is now asked."""
    if not ((source := workspace.load_run(holder.run)) and workspace.reusable(holder.model)):
        return False
    then, now = source.dataset(dataset), run.dataset(dataset)
    return (then.target, then.positive) == (now.target, now.positive)


def _after_defence(run: Run, dataset: str, holder: Champion, winner: Winner | None) -> Champion:
    """A champion keeps its title, with its new refit, unless it is beaten beyond noise."""
    if winner is None or holder.method not in winner.comparison.ranks:
        return _staying(holder, "It could not be ranked in this run")
    best = winner.evaluation.training.method
    if best == holder.method:
        return _champion(run, dataset, best, "It scored best.")
    if (best, holder.method) in winner.comparison.beats:
        return _champion(run, dataset, best, f"It beat {holder.method} by more than noise.")
    refit = run.scored[dataset, holder.method].training.model
    if refit is None or refit.status is not Status.COMPLETED:
        return _staying(holder, "Its refit on all rows failed")
    reason = f"{best} scored higher, but not by more than noise."
    return _champion(run, dataset, holder.method, reason)


def _champion(run: Run, dataset: str, method: str, reason: str) -> Champion:
    refit = run.scored[dataset, method].training.model
    assert refit is not None
    return Champion(method=method, model=refit.key, run=run.id, reason=reason)


def _staying(holder: Champion, why: str) -> Champion:
    return holder.model_copy(update={"reason": f"{why}, so its earlier model stays."})
