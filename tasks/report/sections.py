"""What the report says, and in what order."""

import time
from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from skewbench.algorithms.metrics import at_sizes
from skewbench.algorithms.scoring import METRICS, NEEDING_MORE_CLASSES, Metric
from skewbench.tasks.compare.champions import model_lines
from skewbench.tasks.compare.results import Comparison, Design
from skewbench.tasks.compare.standings import Standings, is_binary
from skewbench.tasks.compare.verdict import joined
from skewbench.tasks.decide import wording
from skewbench.tasks.errors import counted
from skewbench.tasks.methods.study_metrics import study_metrics
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.run import Run
from skewbench.tasks.records.scores import Evaluation
from skewbench.tasks.report import comparison_tables as tables
from skewbench.tasks.report import decision, failures, figures, run_tables
from skewbench.tasks.report.page import Code, Page, Part, Section
from skewbench.tasks.report.reproduction import reproduction_section
from skewbench.tasks.report.samplers import samplers_section
from skewbench.tasks.report.sensitivity import sensitivity_sections
from skewbench.tasks.report.table import Table, words
from skewbench.tasks.score.evaluation import RECALLS, score_table
from skewbench.tasks.study_file import as_toml


def scores_page(
    title: str,
    scores: pd.DataFrame,
    comparisons: dict[str, Comparison],
    rope: float,
    planned: Mapping[str, int],
    alone: Mapping[str, Comparison] | None = None,
    metrics: Mapping[str, Metric] = METRICS,
) -> Page:
    """The page for any table of scores. The first comparison is the main one, and gets files."""
    main, *others = comparisons.values()
    methods = list(dict.fromkeys([*main.ranks, *scores["method"]]))
    counts = counted(len(methods), "method"), counted(scores["dataset"].nunique(), "data set")
    ranking = Section("Ranking", [*_diagram(main), *_tests(main, rope)])
    scoring = Section("Scores", [tables.score_table(scores, main, methods, planned, alone)])
    if others:
        scoring.parts.append(tables.ranks_by_metric(comparisons, methods))
    for other in others:
        parts: list[Part] = [other.verdict, tables.score_table(scores, other, methods, planned)]
        section = Section(other.title, parts + _tests(other, rope), is_folded=True)
        scoring.parts.append(section.without_files())
    sections = [ranking, scoring, _definitions(comparisons, metrics)] if main.ranks else []
    page = Page(title, "{} on {}".format(*counts), main.verdict, list(main.left_out), sections)
    page.statements = [main.verdict, *main.left_out]
    return page


def run_page(run: Run, found: Standings) -> Page:
    ranked = [each for each in run.evaluations if each.training.ranked and each.scores]
    scores, planned = score_table(ranked), {e.training.dataset: e.scorable for e in ranked}
    twins = {*NEEDING_MORE_CLASSES} - {run.study.metric} if is_binary(run) else set()
    shown = {name: each for name, each in found.comparisons.items() if name not in twins}
    alone, study = {name: each.comparison for name, each in found.winners.items()}, run.study
    page = scores_page(study.name, scores, shown, study.rope, planned, alone, study_metrics(study))
    page.subtitle += f" \u00b7 {time.strftime('%Y-%m-%d %H:%M UTC', time.gmtime(run.started))}"
    links = {"This run in Prefect": run.prefect_url, "This run in MLflow": run.mlflow_url}
    page.links = {text: address for text, address in links.items() if address}
    page.remarks[:0] = [run_tables.changes_in_words(run.changes)] if run.changes else []
    page.remarks += _remarks(run)
    main = found.comparisons[run.study.metric]
    order = list(dict.fromkeys([*main.ranks, *(each.training.method for each in ranked)]))
    ranked.sort(key=lambda each: order.index(each.training.method))
    problems = failures.failures_table(run)
    more = [
        samplers_section(run),
        *sensitivity_sections(run, main),
        _changes(run),
        reproduction_section(run),
        _winners(run, found),
        _speed(main, ranked),
        _classes(run, ranked),
        _precision_recall(run, ranked, order),
        Section(
            "Failures, skips and fallbacks", [problems if problems.rows else "There were none."]
        ),
        _data(run),
    ]
    page.sections[2:2] = [section for section in more if section.parts]
    page.sections.append(_rerunning(run))
    _add_advice(page, run, found)
    return page


def _add_advice(page: Page, run: Run, found: Standings) -> None:
    """For one table it comes first, and for several after the statistics."""
    page.remarks[:0] = [wording.champion_in_words(*each) for each in run.champion_checks.items()]
    by_dataset = Section("Each table's model")
    for name, advice in run.advice.items():
        dataset = run.dataset(name)
        lines = wording.advice_in_words(advice, dataset, found.winners[name].comparison)
        lines.append(wording.left_out_in_words(dataset))
        command, sections = (
            wording.predict_command(dataset),
            decision.advice_sections(advice, dataset),
        )
        if len(run.datasets) == 1:
            page.advice, page.command = lines, command
            page.sections[:0] = sections
        else:
            by_dataset.parts.append(
                Section(name, [lines, Code(command), *sections], is_folded=True)
            )
    page.sections[2:2] = [by_dataset] * bool(by_dataset.parts)


def _diagram(result: Comparison) -> list[Part]:
    if result.design is Design.UNTESTED:
        return []
    caption = (
        f"The methods' mean ranks on {result.title}; 1 is best. A bar joins neighbours among which "
        "there is no evidence that any beats another."
    )
    return [
        figures.picture(
            partial(figures.critical_difference, result), "critical-difference", caption
        )
    ]


def _tests(result: Comparison, rope: float) -> list[Part]:
    parts: list[Part] = [tables.ranking_table(result)] if result.ranks else []
    if len(result.pairs) > 1:
        parts.append(Section("All pairs", [tables.pairs_table(result)], is_folded=True))
    if result.pairs:
        papers: list[Part] = [tables.paper_tests_table(result, rope)]
        parts.append(Section("The papers' tests, which the verdict does not use", papers, True))
    return parts


def _remarks(run: Run) -> list[str]:
    total = failures.failure_total(run)
    remarks = [f"{total} The causes are listed below."] if total else []
    if len(run.datasets) == 1:
        remarks += [each.message for each in run.datasets[0].findings if each.is_notable]
    return remarks


def _changes(run: Run) -> Section:
    moves = [run_tables.moves_table(run.changes)] if run.changes and run.changes.moves else []
    return Section("Since the last run", [*moves])


def _winners(run: Run, found: Standings) -> Section:
    section = Section("Winners and models")
    section.parts += [run_tables.winners_table(run, found.winners)] if found.winners else []
    section.parts += [lines] if (lines := model_lines(run)) else []
    return section


def _speed(main: Comparison, ranked: list[Evaluation]) -> Section:
    included = [each for each in ranked if each.training.dataset in main.datasets]
    points = {}
    for method, score in main.means.items():
        times = [run_tables.mean_seconds(e) or 0 for e in included if e.training.method == method]
        points[method] = max(float(np.mean(times)), 1e-4), score
    if not points:
        return Section("")
    figure = partial(figures.score_against_time, points, main.title)
    caption = (
        f"Mean {main.title} against the time of one trial on one thread, with its preprocessing "
        "and tuning."
    )
    return Section("Score against time", [figures.picture(figure, "score-against-time", caption)])


def _classes(run: Run, ranked: list[Evaluation]) -> Section:
    section = Section("Classes")
    for dataset in run.datasets:
        if own := [each for each in ranked if each.training.dataset == dataset.name]:
            matrices = run_tables.confusion_tables(dataset, [_in_own_rows(e, dataset) for e in own])
            title = "Confusion matrices, in the table's own rows:"
            parts: list[Part] = [run_tables.recall_table(dataset, own)]
            parts.append(Section(title, [*matrices], side_by_side=True))
            section.parts.append(Section(dataset.name, parts, is_folded=len(run.datasets) > 1))
    return section


def _in_own_rows(evaluation: Evaluation, dataset: Dataset) -> Evaluation:
    counts = at_sizes(np.array(evaluation.confusion), list(dataset.classes.values()))
    return evaluation.model_copy(update={"confusion": counts.round().astype(int).tolist()})


def _precision_recall(run: Run, ranked: list[Evaluation], order: list[str]) -> Section:
    panels = {
        f"{dataset.name}: {dataset.positive}": lines
        for dataset in run.datasets
        if (
            lines := {
                each.training.method: each.precisions
                for each in ranked
                if each.training.dataset == dataset.name and each.precisions and not each.is_partial
            }
        )
    }
    if not panels:
        return Section("")
    figure = partial(
        figures.curves, panels, RECALLS, order, ("recall", "precision"), xlim=(0, 1), ylim=(0, 1.03)
    )
    caption = "Precision for the positive class at each recall, averaged over the splits."
    return Section("Precision and recall", [figures.picture(figure, "precision-recall", caption)])


def _data(run: Run) -> Section:
    section = Section("Data", [run_tables.datasets_table(run)])
    findings = [f"{d.name}: {each.message}" for d in run.datasets for each in d.findings]
    if findings:
        section.parts.append(Section("Findings", [findings], is_folded=len(findings) > 10))
    return section


def _definitions(comparisons: dict[str, Comparison], metrics: Mapping[str, Metric]) -> Section:
    def meaning(result: Comparison) -> str:
        if result.metric in metrics:
            return metrics[result.metric].definition
        return f"{'Higher' if result.higher_is_better else 'Lower'} is taken to be better."

    rows = [[words(each.title), words(meaning(each))] for each in comparisons.values()]
    caption = "A class with no test rows does not count in a split's score."
    return Section("Metrics", [Table("", caption, ["Metric", "Definition"], rows, is_prose=True)])


def _rerunning(run: Run) -> Section:
    study = run.study.model_dump(mode="json", exclude_defaults=True, exclude_none=True)
    libraries = joined([f"{name} {version}" for name, version in run.versions.items()])
    how = (
        f"Save this as study.toml, and run: skewbench run study.toml. It was run with {libraries}."
    )
    study_file = Section("The study", [Code(as_toml(study))], is_folded=True)
    return Section("Running it again", [how, study_file])
