"""`auto` against the tuned baselines on both suites."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from benchmarks.timing import heading, show
from skewbench.algorithms.scoring import METRICS
from skewbench.deployments.session import prefect_session
from skewbench.tasks.compare.comparison import ComparisonOptions, compare_metric
from skewbench.tasks.compare.results import Comparison
from skewbench.tasks.study import MethodSpec, Study
from skewbench.tasks.study_file import load_study

_AIMS = ("mauc", "gmean", "mcc")
_SUITES = ("multiclass", "binary")
_EXTRAS = ("lightgbm", "xgboost", "catboost")
_SET_ASIDE = Path(__file__).with_name("set_aside.txt").read_text().splitlines()[1:]


def _both_suites() -> Study:
    first, second = map(load_study, _SUITES)
    methods = [*first.methods, *(MethodSpec(method=name, tune_threshold=True) for name in _EXTRAS)]
    datasets = first.datasets + second.datasets
    return first.model_copy(update={"description": "", "datasets": datasets, "methods": methods})


def _scores_when_aimed_at(metric: str) -> pd.DataFrame:
    from skewbench.flows import benchmark

    study = _both_suites().model_copy(update={"name": f"leaderboard-{metric}", "metric": metric})
    scores = pd.read_csv(benchmark(study).report.with_name("scores.csv"))
    return scores[scores["metric"] == metric]


def leaderboard() -> None:
    """It uses the default workspace, so a second call computes nothing."""
    with prefect_session():
        scores = pd.concat(map(_scores_when_aimed_at, _AIMS))
    methods, is_aside = list(scores["method"].unique()), scores["dataset"].isin(_SET_ASIDE)

    def compared(part: pd.DataFrame) -> list[Comparison]:
        return [
            compare_metric(part, aim, methods, True, ComparisonOptions("auto")) for aim in _AIMS
        ]

    parts = {"set aside": compared(scores[is_aside]), "development": compared(scores[~is_aside])}
    _show_by_method("Mean error", parts, lambda found, method: f"{1 - found.means[method]:.3f}")
    parts = {
        suite: compared(scores[scores["dataset"].isin(s.title for s in load_study(suite).datasets)])
        for suite in _SUITES
    }
    _show_by_method("Mean rank", parts, lambda found, method: f"{found.ranks[method]:.2f}")
    _show_by_method("auto's wins, ties and losses; Hochberg p", {"": compared(scores)}, _versus)
    _show_by_dataset(scores)


def _versus(found: Comparison, method: str) -> str:
    if not (versus := found.versus_control.get(method)):
        return ""
    return "{2}-{1}-{0}".format(*versus.wins_ties_losses) + f"; {versus.adjusted_p:.2g}"


def _show_by_method(
    title: str, parts: dict[str, list[Comparison]], cell: Callable[[Comparison, str], str]
) -> None:
    columns = {
        f"{METRICS[found.metric].title} {part}".strip(): found
        for part, comparisons in parts.items()
        for found in comparisons
    }
    heading(title, "Method", *columns)
    for method in next(iter(columns.values())).ranks:
        show(f"`{method}`", *(cell(found, method) for found in columns.values()))


def _show_by_dataset(scores: pd.DataFrame) -> None:
    heading("auto / the best other method", "Data set", *(METRICS[aim].title for aim in _AIMS))
    means = scores.pivot_table("score", ["dataset", "metric"], "method")
    for name in scores["dataset"].unique():
        cells = []
        for aim in _AIMS:
            others = means.loc[name, aim].copy()
            own = others.pop("auto")
            winner = f" `{others.idxmax()}`" * bool(others.max() - own > 0.0005)
            cells.append(f"{own:.3f} / {others.max():.3f}{winner}")
        show(name + " (set aside)" * (name in _SET_ASIDE), *cells)
