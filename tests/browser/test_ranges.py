"""From a model file with ranges to a certified pick and a report."""

import math
import re

from playwright.sync_api import expect

from benchmarks.sections.durability import dashboard
from tests.browser.harness import go_to, idle, serve
from tests.browser.test_studies import click, study_id

MODEL = """
import time
from pathlib import Path

import rsfeas

SLOW = Path(__file__).with_name("slow")

def simulate(design, rng):
    if SLOW.exists():
        time.sleep(0.005)
    late = rng.exponential(10) > design["stock"]
    cost = design["stock"] + 4 * (design["vans"] - 3) ** 2 + {"air": 30, "sea": 10}[design["mode"]]
    return {"cost": cost + rng.normal(), "late": late}

model = rsfeas.RangeModel(
    simulate,
    ranges={"stock": (0.0, 100.0), "vans": (1, 8), "mode": ["air", "sea"]},
    title="Depot",
    constraints={"late": rsfeas.Chance("late", above=0, label="chance of being late")},
    limits={"late": 0.1},
    objective=rsfeas.Minimize("cost", tolerance=0.5),
)
"""
PICK = re.compile(r"Choose stock=([\d.]+), vans=(\d), mode=(\w+)")


def type_in(page, label, value):
    box = page.get_by_role("textbox", name=label, exact=True)
    box.fill(value)
    box.press("Enter")
    idle(page)


def picked(page):
    expect(line := page.get_by_text(PICK)).to_be_visible(timeout=60_000)
    expect(page.get_by_role("button", name="Stop")).to_have_count(0)
    stock, vans, mode = PICK.search(line.inner_text()).groups()
    return float(stock), int(vans), mode


def test_from_ranges_to_a_certified_pick_and_a_report(visit, start_server, tmp_path):
    (tmp_path / "depot.py").write_text(MODEL)
    (tmp_path / "slow").touch()
    command, data = dashboard(tmp_path / "depot.py"), tmp_path / "data"
    with serve(command, data=data) as server:
        page = visit(server.url)
        type_in(page, "vans, from", "9")
        expect(page.get_by_text("must run from low to high")).to_be_visible()
        expect(page.get_by_role("button", name="Search these ranges")).to_be_disabled()
        type_in(page, "vans, from", "4")
        go_to(page, "Review")
        page.get_by_role("link", name="Search the ranges on Explore").click()
        expect(page.get_by_role("textbox", name="vans, from")).to_have_value("4")
        page.reload()
        expect(page.get_by_role("textbox", name="vans, from")).to_have_value("4")

        page.get_by_role("button", name="Search these ranges").click()
        expect(page.get_by_text("Not yet certified")).to_be_visible()
        page.reload()
        expect(page.get_by_text("Step 1 of 2")).to_be_visible()
        page.get_by_role("button", name="Stop").click()
        expect(page.get_by_text("The search has stopped")).to_be_visible()
        drawn = page.get_by_role("img", name="Designs tried, by stock and vans")
        expect(drawn.locator('[data-part="boundary"]')).to_have_attribute("d", re.compile("M"))
        expect(page.get_by_text("★")).to_have_count(0)

        (tmp_path / "slow").unlink()
        page.get_by_role("button", name="Resume search").click()
        stock, vans, mode = picked(page)
        assert (vans, mode) == (4, "sea") and 0.02 < math.exp(-stock / 10) <= 0.1
        expect(page.get_by_text("vans is at the low end of the range")).to_have_count(1)
        expect(page.get_by_text("The promise covers the finalists only")).to_be_visible()
        address = study_id(page)
        page.goto("about:blank")

    page.goto(start_server(command, data=data).url)
    assert picked(page) == (stock, vans, mode) and study_id(page) == address
    expect(page.get_by_role("button", name="Run pass")).to_be_enabled()
    expect(page.get_by_text("For reading only")).to_have_count(0)
    mark = page.get_by_role("img", name="against chance of being late").locator("use[data-system]")
    name = mark.first.text_content().partition(", after")[0]
    mark.first.dispatch_event("click")  # Finalists may lie on top of one another.
    expect(page.get_by_text(re.compile(f"{re.escape(name)} is .* after"))).to_be_visible()

    go_to(page, "Review")
    with page.expect_download() as download:
        page.get_by_role("button", name=re.compile("report", re.IGNORECASE)).click()
    report = download.value.path().read_text(encoding="utf-8")
    assert f"stock={stock:g}, vans=4, mode=sea" in report and "vans from 4 to 8" in report
    assert "The promise covers the finalists only" in report and "low end" in report

    go_to(page, "Explore")
    type_in(page, "Exact late limit", "50")
    click(page, "Search again at these limits")
    page.wait_for_url(lambda url: address not in url)
    assert 0.1 < math.exp(-picked(page)[0] / 10) <= 0.5
