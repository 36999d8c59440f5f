"""Both UIs and the report, in a browser, after restarts."""

import json
import re
import signal

import pytest
from live import start

from helpers import claims, skewbench
from skewbench.tasks.track.addresses import free_port

pytestmark = pytest.mark.slow


def sees(place, text):
    from playwright.sync_api import expect

    expect(place.get_by_text(text).first).to_be_visible()


def follow(page, text):
    page.goto(page.get_by_role("link", name=text, exact=True).first.get_attribute("href"))


def go_round(page, prefect, mlflow):
    """From a run's page in MLflow to Prefect's, to the report, and back."""
    follow(page, "This run in Prefect")
    assert page.url.startswith(prefect)
    page.get_by_role("tab", name="Task Runs").click()
    sees(page, "train samme on claims")
    page.get_by_role("tab", name="Artifacts").click()
    artifacts = page.url
    page.get_by_text("This run's report").click()
    follow(page, "This run's report")
    sees(page.frame_locator("iframe").first, "This run in Prefect")
    page.goto(artifacts)
    page.get_by_text("This run in MLflow").click()
    follow(page, "This run in MLflow")
    assert page.url.startswith(mlflow)
    sees(page, "samme on claims")


def test_a_run_made_before_the_uis_links_them_and_its_report_across_restarts(page, tmp_path):
    claims().to_csv(tmp_path / "claims.csv", index=False)
    options = ["--methods", "logistic,samme", "--repeats", "2"]
    assert skewbench("run", "claims.csv", *options, cwd=tmp_path).returncode == 0
    report = tmp_path / "results/claims/report.html"
    summary = json.loads(report.with_name("summary.json").read_text())

    def restarted(ui, *options):
        ui.send_signal(signal.SIGINT)
        assert ui.wait(30) == 0
        return start(tmp_path, "ui", *options)

    first = (ui := start(tmp_path, "ui")).addresses()
    ui = restarted(ui)
    assert ui.addresses() == first
    page.goto(report.as_uri())
    follow(page, "This run in Prefect")
    sees(page, re.compile(r"claims \d{4}-"))
    page.goto(report.as_uri())
    follow(page, "This run in MLflow")
    go_round(page, *first)

    page.goto(f"{first[1]}/#/models/claims-claims/versions/1")
    sees(page, "mlflow.pyfunc.load_model('models:/claims-claims@champion')")

    ports = free_port(), free_port()
    ui = restarted(ui, "--prefect-port", ports[0], "--mlflow-port", ports[1])
    moved = ui.addresses()
    assert moved == [f"http://127.0.0.1:{port}" for port in ports]
    page.goto(f"{moved[1]}/#/experiments/1/runs/{summary['mlflow_run_id']}")
    go_round(page, *moved)
