"""A sweep in the MLflow UI, in Chromium. `python -m tests.tracking.test_ui FOLDER OUT.png` saves the docs' picture."""

import re
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from gtsense.workflows.tune import tune
from tests.stores import children, new_store, quick_flags, quick_settings, server

PATIENCE_MS = 120_000
TRIAL = re.compile(r"^non_explicit \d")


@contextmanager
def runs_page(folder):
    """The default experiment's runs, as a user reaches them."""
    with server(folder) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 640})
        page.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        page.goto(address)
        page.get_by_role("link", name="Default").first.click()
        page.wait_for_url(re.compile("/overview"))
        page.get_by_role("button", name="Model training").click()
        page.get_by_role("button", name="Close").last.click()  # MLflow's assistant covers a third of the page
        expect(sweep_cell(page)).to_be_visible()
        yield page


def sweep_cell(page):
    return page.get_by_role("gridcell", name=re.compile(r" tune \w+ on ")).first


def compare(page, trials):
    """Tick the trials, open Compare, and return the labels of the plot's axes."""
    for name in trials:
        row = page.get_by_role("row").filter(has=page.get_by_role("link", name=name, exact=True))
        row.first.get_by_role("checkbox").first.check()
    page.get_by_role("button", name="Compare").click()
    axes = page.locator(".parcoords .axis-title")
    expect(axes.first).to_be_visible()
    return axes


@pytest.mark.slow
def test_a_sweeps_page_leads_with_its_result_and_links_to_its_own_trials_alone(chromium, tmp_path):
    client = new_store(tmp_path)
    tune(quick_flags(seed=1, trials=2, network="non_explicit"))
    swept = tune(quick_flags(trials=4))
    runs = [run for run in children(client, swept.released.run_id) if TRIAL.match(run.info.run_name)]
    ranked = sorted(runs, key=lambda run: run.data.metrics["objective"])

    with runs_page(tmp_path) as page:
        trials = page.get_by_role("link", name=re.compile(r"explicit \d"))
        expect(trials).to_have_count(0)
        page.get_by_role("link", name="tune fast on sample").first.click()
        expect(
            page.get_by_text(f"dev F1 {swept.released.scores['dev']['all']['f1']:.4f}").first
        ).to_be_in_viewport()
        link = page.get_by_role("link", name="non_explicit trials, best first").first
        expect(link).to_be_in_viewport(ratio=1)  # and so not behind "Show more"
        page.goto(link.evaluate("link => link.href"))
        expect(trials).to_have_count(4)
        # The grid moves its rows without moving their elements.
        shown = trials.evaluate_all("all => all.map(a => [a.getBoundingClientRect().top, a.href.slice(-32)])")
        assert [run_id for _, run_id in sorted(shown)] == [run.info.run_id for run in ranked]

        axes = compare(page, [run.info.run_name for run in ranked])
        expect(axes).to_have_text([*sorted(quick_settings().non_explicit.search)[:3], "objective"])

        page.goto(page.url.partition("#")[0] + "#/experiments/0/runs")
        search = page.get_by_test_id("search-box")
        search.fill(f"tags.mlflow.parentRunId = '{swept.released.run_id}' and params.network = 'explicit'")
        search.press("Enter")
        expect(page.get_by_role("link", name=re.compile(r"^explicit \d"))).to_have_count(4)


def save_screenshot(folder, picture):
    from mlflow import MlflowClient

    client = MlflowClient(f"sqlite:///{folder}/mlflow.db")
    sweep = client.search_runs(["0"], "tags.gtsense.command = 'tune'")[0].info.run_id
    names = [run.info.run_name for run in children(client, sweep) if TRIAL.match(run.info.run_name)]
    with runs_page(folder) as page:
        page.set_viewport_size({"width": 1400, "height": 2000})  # the grid draws only the rows in view
        sweep_cell(page).get_by_role("button").click()
        compare(page, names)
        page.wait_for_timeout(2000)  # the lines are drawn after the axes
        page.screenshot(path=picture, clip={"x": 0, "y": 0, "width": 1400, "height": 620})


if __name__ == "__main__":
    save_screenshot(Path(sys.argv[1]).resolve(), sys.argv[2])
