"""Which model stands for each data set, from one run to the next."""

from skewbench.tasks.compare.standings import Winner
from skewbench.tasks.records.run import Champion, Run
from skewbench.tasks.records.training import Status


def crown(
    run: Run, winners: dict[str, Winner], reigning: dict[str, Champion]
) -> dict[str, Champion]:
    """A champion keeps its title, with its new refit, unless it is beaten beyond noise."""
    champions, evaluations = dict(reigning), run.scored
    for dataset, winner in winners.items():
        training, reason = winner.evaluation.training, "It scored best."
        if (holder := reigning.get(dataset)) and holder.method != training.method:
            duel = winner.comparison.versus_control.get(holder.method)
            if duel is None:
                reason = "It has no scores in this run, so its earlier model stays."
                champions[dataset] = holder.model_copy(update={"reason": reason})
                continue
            reason = f"It beat {holder.method} by more than noise."
            if not duel.is_significant:
                reason = f"{training.method} scored higher, but not by more than noise."
                training = evaluations[dataset, holder.method].training
        assert training.model is not None and training.model.status is Status.COMPLETED
        champions[dataset] = Champion(
            method=training.method, model=training.model.key, run=run.id, reason=reason
        )
    return champions
