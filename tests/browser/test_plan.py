"""The Plan page: from two uploads to the workbook, and through a stop, a restart and a stranger."""

import io
import re

import numpy as np
import openpyxl
import pandas as pd
from playwright.sync_api import expect

import rsfeas
from rsfeas.study.library import LOCAL_USER
from tests.browser import harness
from tests.browser.test_model import box, choose, downloaded, fill, press, says, upload
from tests.planning import plans


def click_first_item(page, table):
    grid = page.locator(f".st-key-plan_{table} [data-testid=stDataFrame]")
    grid.hover(position={"x": 30, "y": 55})
    harness.idle(page)
    grid.click(position={"x": 30, "y": 55}, delay=50)


def test_from_two_uploads_to_the_workbook(server, visit):
    page = visit(f"{server.url}/plan")
    upload(page, "sales.csv", plans.sales().to_csv())
    says(page, "by month, for 36 months")
    template = openpyxl.load_workbook(io.BytesIO(downloaded(page, "Download a template")))
    assert template["Items"]["A2"].value == "007"
    upload(page, "items.csv", plans.ITEMS.replace(" (days)", ""), place=-1)
    says(page, "states no unit")
    expect(page.get_by_role("button", name="Plan 9 items")).to_be_disabled()
    choose(page, "What is the lead time counted in?", "Days")
    says(page, "Not in it: Unlisted. Not in the sales: 7.")
    for label, typed in [("Horizon", "6"), ("Shortage cost", "2"), ("Holding rate", "")]:
        fill(page, label, typed)
    page.reload()
    expect(box(page, "Horizon")).to_have_value("6")
    press(page, "Plan 9 items")
    says(page, "would have run out, against")
    says(page, "Some costs are examples")
    says(page, "Stock value leaves out 2 items with no unit cost")

    harness.idle(page)
    page.get_by_role("slider").press("ArrowRight")
    says(page, "At a stockout limit of 7.5%")
    says(page, "6 of the 7 items are not yet certified")
    page.get_by_text("A limit for each group").click()
    choose(page, "Group A", "10%")
    page.reload()
    says(page, "At a stockout limit of 7.5%, 7 items (3 on other limits)")
    press(page, "Certify at this limit")
    says(page, "That is for each item, not for all at once")
    says(page, "would have run out, against")
    harness.idle(page)
    book = openpyxl.load_workbook(io.BytesIO(downloaded(page, "Workbook")))
    expected = plans.planned(stockout=0.075, group_limits={"A": 0.1}).table.replace({np.nan: None})
    rows = [row[:3] for row in book["Plan"].values]
    assert rows[1:] == list(expected[["item", "s", "S"]].itertuples(index=False))

    page.get_by_role("tab", name="Every item").click()
    click_first_item(page, "items")
    says(page, re.compile(f"Choose s={rows[1][1]:g}, S={rows[1][2]:g}"))
    says(page, "Study: 007")
    harness.go_to(page, "Plan")
    says(page, "At a stockout limit of 7.5%")


def test_a_failed_back_test_a_restart_and_a_stranger(start_server, visit, tmp_path):
    rng = np.random.default_rng(2)
    rates = np.tile([100] * 33 + [113] * 3, (12, 1))
    frame = pd.DataFrame(rng.poisson(rates), list("abcdefghijkl"), plans.MONTHS)
    stopped = rsfeas.plan(frame, 3, stockout=0.2, interrupt=plans.after(5))
    folder = tmp_path / "studies" / LOCAL_USER
    folder.mkdir(parents=True)
    stopped.save(folder / f"{'a' * 16}.rsplan")
    address = f"{start_server(data=tmp_path).url}/plan?plan={'a' * 16}"
    page = visit(address, theme="dark", size=(1024, 700))
    says(page, "Stopped after 5 of 12 items")
    press(page, "Resume")
    says(page, "The back-test fell short")
    says(page, "No item has a unit cost")
    assert rsfeas.Plan.load(folder / f"{'a' * 16}.rsplan").is_backtested
    press(page, re.compile(r"Plan at .*%, to deliver 20%"))
    says(page, "against at most 20% wanted")
    press(page, "Saved plans")
    expect(page.get_by_text("· 12 of 12 items")).to_have_count(2)

    # Any browser but the owner's has a folder of its own.
    page.context.clear_cookies()
    page.goto(address)
    says(page, "None of your saved plans is at this address")
    press(page, "Saved plans")
    says(page, "Open a plan file")
    expect(page.get_by_text("· 12 of 12 items")).to_have_count(0)
    upload(page, "old.rsplan", plans.FIXTURE.read_bytes(), place=-1)
    says(page, "Stopped after 4 of 8 items")
    press(page, "New plan")
    press(page, "Try the sample")
    says(page, re.compile("Sample plan|48 items need stock"))
    press(page, "Stop")
    says(page, re.compile(r"Stopped after \d+ of 48|has not been back-tested"))
