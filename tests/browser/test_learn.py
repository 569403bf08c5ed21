"""The Learn page: every lesson, its link, the check of the guarantee, and the comparison."""

import csv
from urllib.parse import parse_qs, urlencode, urlsplit

from playwright.sync_api import expect

from rsfeas.ui.learn import terms, worksheet
from rsfeas.ui.learn.controls import Number
from rsfeas.ui.learn.lessons import LESSONS
from tests.browser import harness


def finding(page):
    return page.locator(".st-key-finding")


def address(server, values):
    return f"{server.url}/learn?{urlencode(values)}"


def enter(page, label, value):
    box = page.get_by_role("textbox", name=label, exact=True)
    box.fill(str(value))
    box.press("Enter")


def test_every_lesson_answers_a_slider(server, visit):
    page = visit(f"{server.url}/learn")
    for title, lesson in LESSONS.items():
        expect(page.get_by_role("heading", name=title)).to_be_visible()
        values = {
            name: one.usual if isinstance(one, Number) else one.options[0]
            for name, one in lesson.controls.items()
        }
        values |= {"seed": 1} if lesson.random else {}
        expect(finding(page)).to_have_text(lesson.build(**values).sentence)
        harness.idle(page, 0.1)
        name, one = next(item for item in lesson.controls.items() if isinstance(item[1], Number))
        page.get_by_role("slider", name=one.label).press("ArrowRight")
        values[name] = one.options[one.options.index(one.usual) + 1]
        expect(finding(page)).to_have_text(lesson.build(**values).sentence)
        # Streamlit keeps the old chart for a moment, hidden and marked stale.
        fresh = page.locator("[data-stale=false]")
        expect(fresh.locator("[data-testid=player] canvas, .js-plotly-plot")).to_be_visible()
        expect(page.locator(".katex-error")).to_have_count(0)
        assert float(parse_qs(urlsplit(page.url).query)[f"{lesson.name}.{name}"][0]) == values[name]
        if lesson.is_technical:
            expect(page.locator(".st-key-terms")).to_contain_text(
                terms.used_in(*lesson.passages)[0]
            )
        page.get_by_role("button", name="Next", exact=True).click()

    page.get_by_role("button", name="Class plan").click()
    for label, with_answers in (("Worksheet", False), ("Plan and answers", True)):
        with page.expect_download() as download:
            page.get_by_role("button", name=label).click()
        assert download.value.path().read_bytes() == worksheet.read().html(with_answers)


def test_a_figure_matches_its_closed_form_and_the_link_reproduces_it(server, visit):
    expect(finding(visit(address(server, {"lesson": "<b>"})))).to_contain_text("“s=32, S=70” means")
    junk = {
        "lesson": "Gambler's ruin",
        "ruin.chance": "nan",
        "ruin.theta": "1e9",
        "seed": "x",
        "other": "1",
    }
    page = visit(address(server, junk))
    expect(finding(page)).to_contain_text("With H = 17,")
    enter(page, "Seed", 12)
    harness.idle(page)
    enter(page, "True chance p, %", 16.3)
    rho = (1 - 0.163) * 0.15 / (0.163 * (1 - 0.15))
    steps = 17 / (0.15 - 0.163) * (rho**17 - 1) / (rho**17 + 1)
    expect(finding(page)).to_contain_text(f"the closed form says {rho**17 / (1 + rho**17):.1%}.")
    expect(page.get_by_role("row").filter(has_text="length")).to_contain_text(f"{steps:,.1f}")
    harness.idle(page)

    link = page.get_by_test_id("stCode").inner_text().strip()
    assert "study" not in link and "study" in parse_qs(urlsplit(page.url).query)
    sentence = finding(page).inner_text()
    expect(finding(visit(link))).to_have_text(sentence)
    harness.go_to(page, "Explore")
    harness.go_to(page, "Learn")
    expect(finding(page)).to_have_text(sentence)


def test_the_check_runs_stops_and_refuses(server, visit):
    values = {"lesson": "Check the guarantee", "check.truth": "My own chances"}
    page = visit(address(server, values | {"check.repeats": 100_000}))
    run = page.get_by_role("button", name="Run the check")
    run.click()
    expect(finding(page)).to_contain_text("studies had a wrong verdict")
    stranger = visit(page.url)
    expect(stranger.get_by_role("button", name="Run the check")).to_be_enabled()
    expect(finding(stranger)).to_have_count(0)
    page.reload()
    expect(finding(page)).to_contain_text("studies had a wrong verdict")
    expect(run).to_be_disabled()
    page.get_by_role("button", name="Stop", exact=True).click()
    expect(page.get_by_text("Stopped early")).to_be_visible()
    expect(finding(page)).to_contain_text("studies had a wrong verdict")

    enter(page, "Repeats", 500)
    expect(page.get_by_text("for the earlier settings")).to_be_visible()
    run.click()
    expect(finding(page)).to_contain_text("of 500 studies")
    expect(finding(page)).to_contain_text("within the 5% allowed")

    page.get_by_label("Chances, in percent").fill("5, **x**")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not '**x**'")
    expect(run).to_be_disabled()


def test_the_comparison_admits_a_loss_and_downloads(server, visit):
    values = {"lesson": "Compare methods", "compare.problem": "Best mean", "compare.runs": 150}
    page = visit(address(server, values | {"compare.time": 300}))
    for method in ("ENDS", "Paulson", "Equal allocation"):
        page.get_by_role("button", name=f"Remove {method}").click()
        harness.idle(page, 0.1)
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.get_by_role("button", name="Stop", exact=True)).to_be_visible()
    harness.go_to(page, "Explore")
    harness.go_to(page, "Learn")
    page.reload()
    expect(page.get_by_role("button", name="Remove KN")).to_be_visible()
    expect(page.get_by_role("button", name="Remove Paulson")).to_have_count(0)
    expect(page.get_by_role("button", name="Compare", exact=True)).to_be_enabled(timeout=120_000)
    expect(finding(page)).to_contain_text("Our default, Paired comparisons, loses on cost to KN")
    expect(page.get_by_text("Floor: 599")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        rows = {row["method"]: row for row in csv.DictReader(file)}
    shown = page.get_by_role("row").filter(has_text="KN")
    expect(shown).to_contain_text(f"{float(rows['KN']['mean_cost']):,.0f} ±")
