"""Whole meetings on the Review page, in a real browser."""

import sys
from pathlib import Path

import openpyxl
import pandas as pd
from playwright.sync_api import expect

import rsfeas
from tests.browser import harness
from tests.review.readers import Report, cells, plain

OVERRUN, STOCKOUT = "Chance that 12 months cost more", "Chance of any stockout"
TYPED = "**a** <b>b</b> [c](/d) </script>"
MODEL = f"""
import rsfeas

def simulate(system, rng, n):
    level = NAMES.index(system)
    return {{"fill": 90 + 2 * level + rng.normal(size=n), "cost": 31 * level + rng.normal(size=n)}}

NAMES = ["=1+1", {TYPED!r}, "001"]
model = rsfeas.Model(
    simulate, NAMES, vectorized=True, title={TYPED!r}, current="=1+1", limits={{"fill": 91}},
    constraints={{"fill": rsfeas.Mean("fill", 0.25, at_least=True, label={TYPED!r})}},
    objective=rsfeas.Minimize("cost", 5),
)
"""


def press(page, name, nth=0):
    page.get_by_role("button", name=name).nth(nth).click()
    harness.idle(page)


def settled(page, name):
    expect(page.get_by_role("button", name=name)).to_be_disabled()
    expect(page.get_by_role("button", name="Stop", exact=True)).to_have_count(0)
    harness.idle(page)


def settle(page, name):
    press(page, name)
    settled(page, name)


def fill_in_position(page, name, note, limits):
    form = page.locator(".st-key-position_form")
    form.get_by_label("Name", exact=True).fill(name)
    for label, limit in limits.items():
        form.get_by_label(label).fill(limit)
    form.get_by_label("Note", exact=True).fill(note)
    press(page, "Save position")


def download(page, name, folder):
    with page.expect_download() as started:
        page.get_by_role("button", name=name).click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def on_map(page, across, up):
    """The screen position of a point, given as shares of the map's width and height."""
    plot = page.get_by_role("img", name="at other limits")
    page.get_by_test_id("stMain").evaluate("main => main.scrollTo(0, 0)")
    harness.idle(page)
    box = plot.bounding_box()
    assert box["width"] > 300
    return box["x"] + across * box["width"], box["y"] + (1 - up) * box["height"]


def click_map(page, across, up, hover):
    page.mouse.move(*on_map(page, across, up))
    expect(page.locator("[data-cell]:hover")).to_contain_text(hover)
    page.mouse.down()
    page.mouse.up()
    harness.idle(page)


def read_offline(browser, path: Path):
    """The report's text, once it has drawn its charts and printed with no request and no error."""
    context, asked, errors = browser.new_context(offline=True), [], []
    try:
        page = context.new_page()
        page.on("request", lambda request: asked.append(request.url))
        page.on("pageerror", errors.append)
        page.on("console", lambda line: line.type == "error" and errors.append(line.text))
        page.goto(path.as_uri())
        expect(page.get_by_role("img", name="as one limit moves").first).to_be_visible()
        expect(page.get_by_role("img", name="at other limits")).to_have_count(2)
        assert page.locator(".drawing").count() >= 5
        assert page.locator("a, b, img").count() == 0
        assert page.pdf(format="A4").startswith(b"%PDF")
        assert [url for url in asked if not url.startswith(("data:", "blob:"))] == [path.as_uri()]
        assert not errors
        return page.inner_text("body")
    finally:
        context.close()


def assert_same_figures(page, report: Path, workbook: Path):
    """Of the tables and the price that the browser shows. `test_same_figures` covers the rest."""
    read = """tables => tables.map(table =>
        [...table.rows].map(row => [...row.cells].map(cell => cell.innerText)))"""
    shown = set()
    for table in page.get_by_test_id("stMain").locator("table").evaluate_all(read):
        shown |= set(cells([[" ".join(plain(cell).split()) for cell in row] for row in table]))
    sections, book = Report(report.read_bytes()).sections, openpyxl.load_workbook(workbook)
    held = [one._replace(row=one.column, column=one.row) for one in sections["Positions"]]
    held += sections["What the study found"] + sections["What if the assumptions are wrong?"]
    for sheet in ("Recommendation", "Positions", "What if"):
        held += cells(list(book[sheet].values))
    held = [one for one in held if one.row]
    assert len(held) > 100 and set(held) <= shown
    price = book["Price"]["A2"].value
    assert " ".join(one.text for one in sections["The price of caution on stockout"]).startswith(
        price
    )
    expect(page.get_by_text(f"The price of caution: {price}")).to_be_visible()


def test_a_whole_meeting(start_server, visit, browser, tmp_path):
    page = visit(f"{start_server().url}/review")
    expect(page.get_by_role("heading", name="Choose s=32, S=70")).to_be_in_viewport(ratio=1)
    settled(page, "Settle this region")
    expect(page.get_by_text("Going from 5% to 2%")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("img", name="as one limit moves")).to_be_in_viewport(ratio=1)

    press(page, "Add a position")
    fill_in_position(page, "Finance", "Few overruns", {OVERRUN: "4,500", STOCKOUT: ""})
    expect(page.get_by_text("Is that 4500 or 4.5?")).to_be_visible()
    expect(page.get_by_label("Note", exact=True)).to_have_value("Few overruns")
    fill_in_position(page, "Finance", "Few overruns", {OVERRUN: "5", STOCKOUT: "40"})
    press(page, "Add a position")
    fill_in_position(page, "Operations", "Full shelves", {OVERRUN: "20%", STOCKOUT: "10%"})
    settled(page, "Settle the positions")
    expect(page.get_by_text("2 policies are cleared for both positions")).to_be_visible()

    # Exactly, s=32, S=70 runs out in 2.1% of years, and s=30, S=70 in 4.6%.
    press(page, "Edit", nth=1)
    fill_in_position(page, "Operations", "Full shelves", {STOCKOUT: "4"})
    agreed = "1 policy is cleared for both positions: s=32, S=70."
    expect(page.get_by_text(agreed)).to_be_visible()
    press(page, "Apply all together")
    page.get_by_label("What was decided").fill("Review again in June")
    harness.go_to(page, "Explore")
    expect(page.get_by_role("cell", name="passes in the background")).to_have_count(1)
    harness.go_to(page, "Review")
    page.reload()
    expect(page.get_by_label("What was decided")).to_have_value("Review again in June")
    press(page, "Record the decision")
    expect(page.get_by_text("it is cleared at those limits")).to_be_visible()

    page.reload()
    expect(page.get_by_text(agreed)).to_be_visible()
    expect(page.get_by_role("textbox", name="Exact stockout limit")).to_have_value("4%")

    press(page, "Record another decision")
    page.get_by_label("What was decided").fill("Only a draft")
    press(page, "Study:")
    saved = download(page, "Download study", tmp_path)
    press(page, "New study")
    expect(page.get_by_role("textbox", name="Exact stockout limit")).to_have_value("5%")
    settled(page, "Settle this region")
    expect(page.get_by_label("What was decided")).to_have_value("")
    press(page, "Study:")
    page.locator("input[type=file]").set_input_files(saved)
    expect(page.get_by_text(agreed)).to_be_visible()
    expect(page.get_by_text("Review again in June")).to_be_visible()
    harness.idle(page)

    page.get_by_test_id("stMain").get_by_role("slider").first.press("ArrowRight")
    expect(page.get_by_role("button", name="Let this pair follow my limit")).to_be_visible()
    settled(page, "Settle the price")
    expect(page.get_by_text("How far each can move")).to_be_visible()
    harness.idle(page)
    report = download(page, "Report (HTML)", tmp_path)
    assert_same_figures(page, report, download(page, "Verdicts (Excel)", tmp_path))
    words = read_offline(browser, report)
    for expected in (agreed, "Review again in June", "Full shelves", "Choose s=32, S=70"):
        assert expected in words
    verdicts = pd.read_csv(download(page, "Verdicts (CSV)", tmp_path))
    known = rsfeas.Study.load(saved).known({"overrun": [0.05, 0.2], "stockout": [0.04, 0.4]})
    assert verdicts["verdict"].tolist() == known.verdicts["verdict"].tolist()

    click_map(page, 0.72, 0.8, "overrun 15%, stockout 20%")
    expect(page.get_by_role("textbox", name="Exact stockout limit")).to_have_value("20%")
    expect(page.get_by_role("textbox", name="Exact overrun limit")).to_have_value("15%")

    page.mouse.move(*on_map(page, 0.9, 0.9))
    page.mouse.down()
    page.mouse.move(*on_map(page, 0.98, 0.98), steps=4)
    page.mouse.up()
    outline = page.get_by_role("img", name="at other limits").locator("rect[stroke-dasharray]")
    expect(outline).to_have_attribute("x", "88.89%")  # The last 3 of 27 steps, each way.
    expect(outline).to_have_attribute("height", "11.11%")
    expect(page.get_by_role("textbox", name="Exact overrun limit")).to_have_value("15%")
    settled(page, "Settle this region")
    press(page, "Study:")
    drawn = {"overrun": [0.35, 0.4, 0.5], "stockout": [0.35, 0.4, 0.5]}
    study = rsfeas.Study.load(download(page, "Download study", tmp_path))
    assert not rsfeas.limit_map(study, drawn).undecided.any()


def test_one_limit_on_a_mean_with_names_that_look_like_markup(
    start_server, visit, browser, tmp_path
):
    (model := tmp_path / "model.py").write_text(MODEL, encoding="utf-8")
    command = [sys.executable, "-m", "rsfeas", model, "--no-browser", "--port", "{port}"]
    page = visit(f"{start_server(command).url}/review", theme="dark")
    settle(page, "Settle the price")
    expect(page.get_by_text(f"on the {TYPED} costs about 31 more")).to_be_visible()

    press(page, "Add a position")
    fill_in_position(page, TYPED, TYPED, {})
    expect(page.get_by_role("columnheader", name=TYPED)).to_be_visible()
    expect(page.get_by_role("cell", name="about 31 more", exact=True)).to_be_visible()
    assert page.get_by_test_id("stMain").locator("b, a[href='/d']").count() == 0

    assert TYPED in read_offline(browser, download(page, "Report (HTML)", tmp_path))
    book = openpyxl.load_workbook(download(page, "Verdicts (Excel)", tmp_path))
    assert [cell.value for cell in book["Summary"]["A"]] == ["System", "=1+1", TYPED, "001"]

    page.get_by_test_id("stMain").get_by_role("slider").last.press("ArrowRight")
    expect(page.get_by_text("Going from 91 to 92.2")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Going from 91 to 92.2")).to_be_visible()
    harness.idle(page)
    press(page, "Remove")
    expect(page.get_by_role("columnheader", name=TYPED)).to_have_count(0)
    click_map(page, 0.9, 0.1, "fill 94.2")
    expect(page.get_by_role("textbox", name="Exact fill limit")).to_have_value("94.2")
