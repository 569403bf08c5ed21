"""The full results under Explore's answer."""

import io

import pandas as pd
from playwright.sync_api import expect

import rsfeas
from tests.browser import harness
from tests.browser.test_model import choose, downloaded, press, says


def test_the_table_the_plots_and_the_runs(page):
    press(page, "Run pass")
    says(page, "Cleared: ")
    page.get_by_text("Results: every policy by every output").click()
    says(page, "Only the verdicts are certified")
    plot = page.get_by_role("img", name="Total cost")
    expect(plot).to_contain_text("above €1,400 in at most 5% of runs")
    expect(plot.locator("rect")).to_have_count(15)

    study = rsfeas.Study.from_file("inventory77")
    study.screen(study.model.question.limits)
    runs = pd.read_csv(io.BytesIO(downloaded(page, "Download every run")))
    assert runs.total_cost.tolist() == study.data().total_cost.tolist()
    choose(page, "For each output, show", "Highest")
    harness.idle(page)
    table = pd.read_csv(io.BytesIO(downloaded(page, "Download this table")), index_col=0)
    assert table["Total cost (€)"].to_dict() == runs.groupby("system").total_cost.max().to_dict()
    page.get_by_text("Only the verdicts").evaluate("e => e.scrollIntoView()")
