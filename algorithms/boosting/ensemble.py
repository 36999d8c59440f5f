"""The fitted rounds, and their vote on new rows."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from skewbench.algorithms.arrays import Floats, Ints
from skewbench.algorithms.boosting.learners import RoundSVM
from skewbench.algorithms.boosting.loop import Round
from skewbench.algorithms.boosting.svm_space import SVMSpace, svm_labels
from skewbench.algorithms.boosting.tree import Tree
from skewbench.algorithms.compiled import compiled
from skewbench.algorithms.svm.machine import Machine
from skewbench.algorithms.threads import map_rows


@dataclass
class Ensemble:
    """The SVMs share one pool of support vectors, so a new row meets each vector once."""

    models: list[Tree | Machine]
    votes: Floats
    space: SVMSpace | None
    vectors: np.ndarray | None  # lifted
    priors: Floats  # the answer until some round has a vote

    @classmethod
    def gather(cls, rounds: list[Round], X: Floats, space: SVMSpace | None, priors: Floats) -> Self:
        used = np.zeros(len(X), dtype=bool)
        for model, *_ in rounds:
            if isinstance(model, RoundSVM):
                used[model.rows] = True
        places, pool, pool_size = np.cumsum(used) - 1, [], int(used.sum())
        models: list[Tree | Machine] = []
        for model, *_ in rounds:
            if isinstance(model, Tree):
                models.append(model)
                continue
            own = [places[model.rows], pool_size + np.arange(len(model.synthetic))]
            models.append(replace(model.machine, support=np.concatenate(own)))
            pool.append(model.synthetic)
            pool_size += len(model.synthetic)
        vectors = np.concatenate([space.lift(X[used]), *pool]) if space and pool else None
        return cls(models, np.array([each.vote for each in rounds]), space, vectors, priors)

    def shares(self, X: Floats, n_threads: int) -> Floats:
        """Each class's share of the votes."""
        return map_rows(lambda rows: deque(self.staged_shares(rows), maxlen=1).pop(), X, n_threads)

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
        if self.space and self.vectors is not None:
            points = self.space.lift(X)
            predicted[list(machines)] = svm_labels([*machines.values()], self.vectors, points)
        return predicted


def vote_shares(predicted: Ints, votes: Floats, priors: Floats) -> Iterator[Floats]:
    """[row, class] after each round, from the rounds' labels as [round, row]."""
    tally, total = np.zeros((predicted.shape[1], len(priors))), 0.0
    for labels, vote in zip(predicted, votes.tolist(), strict=True):
        _add_vote(tally, labels, vote)
        total += vote
        yield tally / total if total else tally + priors


@compiled
def _add_vote(tally: Floats, labels: Ints, vote: float) -> None:
    for row, label in enumerate(labels):
        tally[row, label] += vote
