"""The tests that the papers report, each method against a control. No claim rests on them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from skewbench.algorithms.statistics import paired, ranks
from skewbench.tasks.compare.results import Design, Versus


@dataclass(frozen=True)
class PaperTests:
    observed: pd.DataFrame  # higher is better
    mean_ranks: pd.Series
    design: Design
    overlap: float
    rope: float

    def versus(self, control: str) -> dict[str, Versus]:
        others = [method for method in self.observed if method != control]
        if self.design is Design.UNTESTED:
            return {method: Versus() for method in others}
        each = [self._against(method, control) for method in others]
        p = np.array([versus.p for versus in each])
        adjusted = zip(
            others, each, ranks.hochberg(p).tolist(), ranks.holm(p).tolist(), strict=True
        )
        return {
            method: versus.model_copy(update={"adjusted_p": hochberg, "holm_p": holm})
            for method, versus, hochberg, holm in adjusted
        }

    def _against(self, method: str, control: str) -> Versus:
        differences = self.observed[method].to_numpy() - self.observed[control].to_numpy()
        if self.design is Design.SPLITS:
            test = paired.MeanDifference(differences, self.overlap)
            z, p, odds = -test.t, test.p, test.odds(self.rope)
        else:
            test = paired.MeanDifference(differences)
            gap = self.mean_ranks[method] - self.mean_ranks[control]
            z, p = ranks.rank_z(gap, len(self.mean_ranks), len(differences))
            p = p if len(self.mean_ranks) > 2 else paired.wilcoxon(differences)
            odds = paired.bayesian_signed_rank(differences, self.rope)
        tally = paired.wins_ties_losses(differences)
        return Versus(z=z, p=p, wins_ties_losses=tally, effect=test.effect(), odds=odds)
