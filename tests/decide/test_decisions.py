"""From a file to a threshold to next month's check, through the flow."""

import re
import shutil

import httpx
import pandas as pd
import pytest
from sklearn.metrics import recall_score, roc_auc_score

from helpers import wait_for
from skewbench.cli import main
from skewbench.flows import benchmark
from skewbench.tasks.study import Study

BOOSTER = {"method": "hist-gb", "params": {"max_iter": 40, "max_leaf_nodes": 4}}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, prefect_api):
    monkeypatch.chdir(tmp_path)


def study(*methods, dataset="orders.csv", **settings):
    plan = {"kind": "kfold", "folds": 3, "repeats": 1}
    return Study(datasets=[dataset], methods=methods or [BOOSTER], splitting=plan, **settings)


def moved_on(table):
    """The fraudsters have changed channel."""
    return table.assign(
        channel=table["channel"].map({"web": "shop", "shop": "web", "phone": "phone"})
    )


def test_a_goal_picks_the_winner_and_a_rerun_watches_it(orders, prefect_api):
    (table := orders(3000)).to_csv("orders.csv", index=False)
    plan = study(BOOSTER, "logistic", review=0.05)
    first = benchmark(plan, jobs=1)
    advice = first.advice["orders"]
    assert (first.metric, advice.method) == ("sensitivity", "hist-gb")
    assert advice.latest.rows == 750 and not advice.latest.decayed

    held = pd.read_parquet("results/study/predictions/orders.parquet")
    joined = held.merge(table.reset_index(), on="order_id")
    assert len(joined) == 6000 and (joined["row"] == joined["index"] + 2).all()
    assert (joined["truth"] == joined["outcome"]).all()
    assert (held["prediction"] == "fraud").mean() == pytest.approx(0.05, abs=0.01)
    scores = pd.read_csv("results/study/scores.csv").set_index(["method", "split", "metric"])[
        "score"
    ]
    for (method, split), own in held.groupby(["method", "split"]):
        recall = recall_score(own["truth"], own["prediction"], pos_label="fraud")
        area = roc_auc_score(own["truth"] == "fraud", own["probability_fraud"])
        assert [recall, area] == pytest.approx(
            [scores[method, split, m] for m in ("sensitivity", "mauc")]
        )

    pd.concat([table, moved_on(orders(1200, 1, start=3000))]).to_csv("orders.csv", index=False)
    second = benchmark(plan, jobs=1)
    check = second.champion_checks["orders"]
    assert check.rows == 1200 and check.decayed and second.advice["orders"].latest.decayed
    page = second.report.read_text()
    assert "expect less of it" in page and "The model has decayed" in page
    query = {"filter": {"event": {"name": ["skewbench.regression"]}}}
    (event,) = wait_for(
        lambda: httpx.post(f"{prefect_api}/events/filter", json=query).json()["events"]
    )
    assert event["payload"]["decayed"]["orders"]["rows"] == 1200


def test_a_goal_out_of_reach_and_a_test_file_are_told_plainly(
    orders, prefect_api, monkeypatch, capsys
):
    monkeypatch.setenv("PREFECT_API_URL", prefect_api)
    orders(1200).to_csv("orders.csv", index=False)
    orders(500, seed=1).to_csv("test.csv", index=False)
    orders(9).drop(columns="age").to_csv("bad.csv", index=False)
    run = ["run", "orders.csv", "--methods", "logistic", "--repeats", "3", "--jobs", "1"]
    assert main([*run, "--test", "bad.csv"]) == 2
    assert "bad.csv: The model needs the column 'age'" in capsys.readouterr().err
    assert main([*run, "--review", "0.1", "--metric", "mcc"]) == 2
    assert main([*run, "--test", "test.csv", "--min-precision", "0.99"]) == 0
    printed = capsys.readouterr().out
    assert "No model can meet the goal" in printed
    assert "On the test file: The model still works. On 500 labelled rows" in printed


@pytest.mark.slow
def test_the_report_reads_on_a_desktop_a_phone_and_paper(orders):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the path")
    from playwright.sync_api import sync_playwright

    long_name = "a_method_whose_name_goes_on_and_on_and_on_for_ever_and_ever_"
    orders(2000).rename(columns={"amount": "сумма_" * 9}).to_csv("orders.csv", index=False)
    methods = [BOOSTER | {"name": f"{long_name}1"}, {"method": "logistic", "name": f"{long_name}2"}]
    report = benchmark(study(*methods, review=0.05), jobs=1).report
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        page = playwright.chromium.launch(executable_path=chromium, args=flags).new_page()
        errors, requests = [], []
        page.on("pageerror", errors.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        assert not errors and all(url.startswith(("file:", "data:")) for url in requests)
        text = page.inner_text("body")
        assert "AUC" in text and "MAUC" not in text and "MMCC" not in text

        for width, height in [(1280, 800), (390, 844)]:
            page.set_viewport_size({"width": width, "height": height})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            box = page.locator(".command").bounding_box()
            assert box["y"] + box["height"] < height, "the advice fits the first screen"
            # Every table's first figure shows without scrolling sideways.
            for cell in page.locator("table:visible tbody tr:first-child td:nth-child(2)").all():
                assert cell.bounding_box()["x"] + 30 < width

        assert re.match(r"Review (9|10)\d of 2,000 rows", page.inner_text("output"))
        page.locator("input[type=range]").press("End")
        assert "Review 2,000 of 2,000 rows" in page.inner_text("output")

        folded = page.locator("details:not([open]) table").first
        assert not folded.is_visible()
        page.emulate_media(media="print")
        page.set_viewport_size({"width": 718, "height": 1000})
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert not page.locator("details:not([open])").count()
        assert page.evaluate("document.documentElement.scrollWidth") <= 718
