"""Choosing and running the tests that suit a table of scores."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from skewbench.algorithms.statistics import paired, ranks
from skewbench.tasks.compare.gaps import complete_table
from skewbench.tasks.compare.results import ALPHA, Comparison, Design, Pair, Versus
from skewbench.tasks.compare.verdict import verdict


@dataclass(frozen=True)
class ComparisonOptions:
    control: str | None = None
    rope: float = 0.01
    overlap: float = 0.25  # test rows over training rows, for a single data set


def compare_metric(
    scores: pd.DataFrame,
    metric: str,
    methods: list[str],
    higher_is_better: bool,
    settings: ComparisonOptions,
) -> Comparison:
    by_split, left_out = complete_table(scores[scores["metric"] == metric], methods)
    result = Comparison(metric=metric, higher_is_better=higher_is_better, left_out=left_out)
    if by_split.empty:
        return result.model_copy(update={"verdict": "No scores are complete enough to compare."})
    sign = 1 if higher_is_better else -1
    means = by_split.groupby(level=0, sort=False).mean()
    rank_table = pd.DataFrame(ranks.midranks(sign * means.to_numpy()), columns=means.columns)
    standing = pd.DataFrame({"rank": rank_table.mean().round(12), "mean": -sign * means.mean()})
    order = list(standing.sort_values(["rank", "mean"], kind="stable").index)
    observed = sign * (means if len(means) > 1 else by_split)[order]
    design = Design.DATASETS if len(means) > 1 else Design.SPLITS
    design = design if min(observed.shape) > 1 else Design.UNTESTED
    control = str(settings.control if settings.control in order else order[0])
    if settings.control not in (None, control):
        left_out.append(f"The control {settings.control!r} is not ranked; {control!r} stands in.")

    tests = _Tests(observed, rank_table.mean()[order], design, settings)
    versus = tests.versus(control)
    found: dict[str, object] = {
        "design": design,
        "datasets": list(means.index),
        "n_observations": len(observed),
        "control": control,
        "ranks": tests.mean_ranks.to_dict(),
        "means": means.mean()[order].to_dict(),
        "versus_control": versus,
        "left_out": left_out,
    }
    if design is Design.DATASETS and len(order) > 2:
        found["friedman_p"], found["iman_davenport_p"] = ranks.friedman(rank_table.to_numpy())
    if design is not Design.UNTESTED:
        found["pairs"], found["cliques"] = tests.all_pairs()
    result = result.model_copy(update=found)
    versus_leader = versus if control == order[0] else tests.versus(order[0])
    return result.model_copy(update={"verdict": verdict(result, versus_leader)})


@dataclass(frozen=True)
class _Tests:
    observed: pd.DataFrame  # higher is better, and the best method comes first
    mean_ranks: pd.Series
    design: Design
    settings: ComparisonOptions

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
        differences = self._differences(method, control)
        if self.design is Design.SPLITS:
            test = paired.MeanDifference(differences, self.settings.overlap)
            z, p, odds = -test.t, test.p, test.odds(self.settings.rope)
        else:
            test = paired.MeanDifference(differences)
            gap = self.mean_ranks[method] - self.mean_ranks[control]
            z, p = ranks.rank_z(gap, len(self.mean_ranks), len(differences))
            p = p if len(self.mean_ranks) > 2 else paired.wilcoxon(differences)
            odds = paired.bayesian_signed_rank(differences, self.settings.rope)
        tally = paired.wins_ties_losses(differences)
        return Versus(z=z, p=p, wins_ties_losses=tally, effect=test.effect(), odds=odds)

    def all_pairs(self) -> tuple[list[Pair], list[tuple[str, str]]]:
        methods = list(self.observed)
        names = list(combinations(methods, 2))
        p = np.array([self._pair_p(self._differences(*pair)) for pair in names])
        adjusted = ranks.holm(p)
        separated = np.zeros((len(methods),) * 2, dtype=bool)
        separated[np.triu_indices(len(methods), 1)] = adjusted < ALPHA
        pairs = [
            Pair(first=first, second=second, p=raw, adjusted_p=holm)
            for (first, second), raw, holm in zip(names, p, adjusted, strict=True)
        ]
        return pairs, [(methods[first], methods[last]) for first, last in ranks.cliques(separated)]

    def _pair_p(self, differences: np.ndarray) -> float:
        if self.design is Design.SPLITS:
            return paired.MeanDifference(differences, self.settings.overlap).p
        return paired.wilcoxon(differences)

    def _differences(self, first: str, second: str) -> np.ndarray:
        return self.observed[first].to_numpy() - self.observed[second].to_numpy()
