"""The fitted rounds, and their vote on new rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.boosting.learners import RoundSVM
from skewbench.algorithms.boosting.loop import Round
from skewbench.algorithms.boosting.tree import Tree
from skewbench.algorithms.svm.machine import Machine, kernel_blocks
from skewbench.algorithms.svm.one_vs_one import class_scores


@dataclass
class Ensemble:
    """The SVMs share one pool of support vectors, so a new row meets each vector once."""

    models: list[Tree | Machine]
    votes: Floats
    vectors: Floats
    gamma: float
    priors: Floats  # the answer until some round has a vote

    @classmethod
    def gather(cls, rounds: list[Round], X: Floats, gamma: float, priors: Floats) -> "Ensemble":
        machines = [each.model.machine for each in rounds if isinstance(each.model, RoundSVM)]
        used = np.zeros(len(X), dtype=bool)
        for machine in machines:
            used[machine.support[machine.support < len(X)]] = True
        places, pool, pool_size = np.cumsum(used) - 1, [X[used]], int(used.sum())
        models: list[Tree | Machine] = []
        for model, *_ in rounds:
            if isinstance(model, Tree):
                models.append(model)
                continue
            own_places = np.concatenate([places, pool_size + np.arange(len(model.synthetic))])
            models.append(replace(model.machine, support=own_places[model.machine.support]))
            pool.append(model.synthetic)
            pool_size += len(model.synthetic)
        votes = np.array([each.vote for each in rounds])
        return cls(models, votes, np.vstack(pool), gamma, priors)

    def staged_shares(self, X: Floats) -> Iterator[Floats]:
        """Each class's share of the votes so far, after each round."""
        return vote_shares(self._predictions(X), self.votes, self.priors)

    def _predictions(self, X: Floats) -> Ints:
        predicted = np.empty((len(self.models), len(X)), np.int64)
        single, machines = X.astype(np.float32), {}
        for number, model in enumerate(self.models):
            if isinstance(model, Tree):
                predicted[number] = model.predict(single)
            else:
                machines[number] = model
        start = 0
        for block in kernel_blocks("rbf", self.gamma, self.vectors, X) if machines else ():
            rows = slice(start, start + block.shape[1])
            ballots = np.array([machine.decide(block)[1] for machine in machines.values()])
            predicted[list(machines), rows] = class_scores(ballots).argmax(axis=1)
            start = rows.stop
        return predicted


def vote_shares(predicted: Ints, votes: Floats, priors: Floats) -> Iterator[Floats]:
    """[row, class] after each round, from the rounds' labels as [round, row]."""
    rows = np.arange(predicted.shape[1])
    tally, total = np.zeros((len(rows), len(priors))), 0.0
    for labels, vote in zip(predicted, votes, strict=True):
        tally[rows, labels] += vote
        total += vote
        yield tally / total if total else tally + priors
