"""The report for one table, on a desktop, a phone and paper."""

import re
from contextlib import chdir

import pytest

from skewbench.flows import benchmark
from skewbench.tasks.study import Study

pytestmark = pytest.mark.slow
LONG_NAME = "a_method_whose_name_goes_on_and_on_and_on_for_ever_and_ever_"


@pytest.fixture(scope="module")
def report(orders, prefect_api, tmp_path_factory):
    booster = {"method": "hist-gb", "params": {"max_iter": 40, "max_leaf_nodes": 4}}
    methods = [booster | {"name": f"{LONG_NAME}1"}, {"method": "logistic", "name": f"{LONG_NAME}2"}]
    folds = {"kind": "kfold", "folds": 3, "repeats": 1}
    study = Study(datasets=["orders.csv"], methods=methods, splitting=folds, review=0.05)
    with chdir(tmp_path_factory.mktemp("report")):
        orders(2000).rename(columns={"amount": "сумма_" * 9}).to_csv("orders.csv", index=False)
        return benchmark(study, jobs=1).report.as_uri()


def test_it_loads_nothing_from_elsewhere_and_raises_no_error(report, page):
    errors, requests = [], []
    page.on("pageerror", errors.append)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report)
    assert not errors and all(url.startswith(("file:", "data:")) for url in requests)


def test_two_classes_get_two_classes_words(report, page):
    page.goto(report)
    text = page.inner_text("body")
    assert "AUC" in text and "MAUC" not in text and "MMCC" not in text


@pytest.mark.parametrize(("width", "height"), [(1280, 800), (390, 844)])
def test_the_advice_and_each_tables_first_figure_fit_the_screen(report, page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.goto(report)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    box = page.locator(".command").bounding_box()
    assert box["y"] + box["height"] < height
    figures = page.locator("table:visible tbody tr:first-child td:nth-child(2)").all()
    assert max(cell.bounding_box()["x"] for cell in figures) + 30 < width


def test_the_slider_runs_from_the_goal_to_every_row(report, page):
    page.goto(report)
    assert re.match(r"Review (9|10)\d of 2,000 rows", page.inner_text("output"))
    page.locator("input[type=range]").press("End")
    assert "Review 2,000 of 2,000 rows" in page.inner_text("output")


def test_folded_sections_print(report, page):
    page.goto(report)
    assert not page.locator("details:not([open]) table").first.is_visible()
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 718, "height": 1000})
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert not page.locator("details:not([open])").count()
    assert page.evaluate("document.documentElement.scrollWidth") <= 718
