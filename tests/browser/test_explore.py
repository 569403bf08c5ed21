import sys

from playwright.sync_api import expect

from rsfeas import Study
from rsfeas.ui import settling
from rsfeas.wording import sentences
from tests.browser.harness import go_to, idle
from tests.browser.test_model import choose

LIMITS = {"overrun": 0.05, "stockout": 0.05}
SLOW_MODEL = """
import pathlib, time
import rsfeas

def simulate(system, rng):
    time.sleep(0.03 if pathlib.Path("slow").exists() else 0)
    late = float("nan") if pathlib.Path("broken").exists() else rng.random() < system["chance"]
    return {"late": late}

systems = {"**bold** <b>x</b>": {"chance": 0.12}, "![a](b) :red[c]": {"chance": 0.25}}
late = {"late": rsfeas.Chance("late", above=0, label="chance of *late* `runs`")}
model = rsfeas.Model(simulate, systems, constraints=late, limits={"late": 0.2})
"""


def press(page, name):
    page.get_by_role("button", name=name).first.click()
    idle(page)


def enter(page, label, value):
    page.get_by_label(label).fill(value)
    page.get_by_label(label).press("Enter")
    idle(page)


def expect_answer(page, answer, noun=("policy", "policies")):
    expect(page.get_by_role("heading", name=sentences.headline(answer, noun))).to_be_visible()


def by_hand(page):
    """Turn off the switch that settles each move."""
    page.get_by_text(settling.LABEL).click()
    idle(page)


def start_new_study(page):
    page.get_by_role("dialog").get_by_role("button", name="Start the new study").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    idle(page)


def test_sliders_redraw_from_what_is_known_and_a_pass_settles_the_rest(page):
    study = Study.from_file("inventory77")
    press(page, "Run pass")
    expect_answer(page, study.screen(LIMITS))
    first = study.replications
    by_hand(page)
    top = page.get_by_role("heading").first.bounding_box()["y"]

    enter(page, "Exact stockout limit", "12.5")
    moved = LIMITS | {"stockout": 0.125}
    assert study.known_at(moved).undecided
    expect_answer(page, study.known_at(moved))
    assert page.get_by_role("heading").first.bounding_box()["y"] == top
    expect(
        page.get_by_text(sentences.forecast_words(study.forecast(moved), study.model.noun))
    ).to_be_visible()

    press(page, "Run pass")
    expect_answer(page, study.screen(moved))
    row = page.get_by_role("row").filter(has_text="stockout 12.5%")
    for cell in (f"{study.replications - first:,}", f"{first:,}", "Covered"):
        expect(row).to_contain_text(cell)

    press(page, "Find the cheapest")
    expect(page.get_by_text(f"Choose {study.best(moved).best}")).to_be_visible()
    page.get_by_role("slider").first.press("ArrowRight")
    idle(page)
    expect(page.get_by_role("textbox", name="Exact overrun limit")).to_have_value("6%")
    pick = study.known_best(moved | {"overrun": 0.06})
    expect(
        page.get_by_text(sentences.pick_headline(pick, study.settings.objective, study.model.noun))
    ).to_be_visible()

    page.get_by_test_id("drawing").first.locator('[data-system="0"]').click()
    expect(page.get_by_text("s=20, S=40 is not cleared, after")).to_be_visible()


def test_the_ways_in_quick_keys_and_settling_unasked(page):
    for way, box in (("sales", "Demand history"), ("simulation", "Replication table")):
        press(page, f"Bring my {way}")
        expect(page.get_by_role("radio", name=box)).to_be_checked()
        expect(page.get_by_test_id("stFileUploaderDropzone")).to_be_in_viewport()
        go_to(page, "Explore")
    press(page, "Try the sample")
    expect(page.get_by_role("heading").first).to_contain_text("falls below 32, up to 70")

    # Faster than a redraw, about as fast, and slow enough for a background pass to begin.
    slider, box = page.get_by_role("slider").last, page.get_by_role("textbox", name="stockout")
    slider.focus()
    for key, pause, end in (("Right", 30, "15%"), ("Left", 120, "5%"), ("Right", 350, "15%")):
        for _ in range(7):
            page.keyboard.press(f"Arrow{key}")
            page.wait_for_timeout(pause)
        idle(page)
        expect(box).to_have_value(end)
        expect(slider).to_have_attribute("aria-valuetext", end)

    answer = page.get_by_role("heading", name="cleared at these limits")
    expect(answer).not_to_contain_text("undecided")
    expect(page.get_by_role("heading").first).to_contain_text("Reorder when stock falls below")
    expect(page.get_by_role("row").filter(has_text="in the background")).to_have_count(1)


def test_nothing_feasible_bad_input_and_edits(page):
    enter(page, "Exact stockout limit", "150")
    expect(page.get_by_role("alert")).to_contain_text("below 100%")
    expect(page.get_by_role("alert")).to_contain_text("For now, 5% is used")
    expect(page.get_by_role("textbox", name="Exact stockout limit")).to_have_value("150")

    enter(page, "Exact stockout limit", "1%")
    press(page, "Run pass")
    expect(page.get_by_text("binds: relaxing it to")).to_have_count(2)
    press(page, "Use this")
    expect(page.get_by_role("heading", name="cleared at these limits")).to_contain_text("of 77")

    page.get_by_text("Advanced").click()
    enter(page, "Odds ratio θ for stockout", "1")
    expect(page.get_by_role("alert")).to_contain_text("must be above 1")
    enter(page, "Odds ratio θ for stockout", "1.5")
    start_new_study(page)
    expect(page.get_by_role("alert").filter(has_text="already seen")).to_be_visible()
    press(page, "Confirm on fresh random numbers")
    expect(page.get_by_text("That is proven.")).to_be_visible()

    choose(page, "Method", "MPB-BN")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    idle(page)
    choose(page, "Method", "MPB-BN")
    start_new_study(page)
    press(page, "Stay here")
    press(page, "Run pass")
    expect(page.get_by_role("cell", name="Finished").first).to_be_visible()
    enter(page, "Exact overrun limit", "33")
    press(page, "Run pass")
    expect(page.get_by_role("row").filter(has_text="overrun 33%")).to_contain_text("Not covered")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)


def test_a_typed_threshold_is_not_taken_for_a_longer_one(page):
    for typed in ("2", "2", "0,5"):
        page.get_by_role("combobox", name="More stockout thresholds").click()
        page.keyboard.type(typed)
        page.keyboard.press("Enter")
        page.keyboard.press("Escape")
        idle(page)
        shown = typed.replace(",", ".")
        expect(page.get_by_role("cell", name=f"months at most {shown}%")).to_be_visible()
    expect(page.get_by_role("cell", name="months at most 20%")).to_have_count(0)
    page.get_by_role("combobox", name="More stockout thresholds").click()
    page.get_by_role("option", name="20%").click()
    page.keyboard.press("Escape")
    expect(page.get_by_role("cell", name="months at most 20%")).to_be_visible()


def test_a_slow_run_survives_clicks_stops_and_failures(start_server, visit, tmp_path):
    (tmp_path / "slow_model.py").write_text(SLOW_MODEL)
    (tmp_path / "slow").touch()
    command = [sys.executable, "-m", "rsfeas", "slow_model.py", "--port", "{port}", "--no-browser"]
    page = visit(start_server(command, cwd=tmp_path).url)
    page.get_by_role("button", name="Run pass").click()
    expect(page.get_by_text("Running the pass")).to_be_visible()
    go_to(page, "Review")
    go_to(page, "Explore")
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("cell", name="Stopped")).to_be_visible()

    (tmp_path / "broken").touch()
    page.get_by_role("button", name="Resume pass").click()
    expect(page.get_by_role("alert")).to_contain_text("Replications already made are kept")
    (tmp_path / "broken").unlink()
    (tmp_path / "slow").unlink()
    page.get_by_role("button", name="Resume pass").click()

    alone = Study.from_file(tmp_path / "slow_model.py")
    expect_answer(page, alone.screen({"late": 0.2}), alone.model.noun)
    expect(page.get_by_role("row").last).to_contain_text(f"{alone.replications:,}")
    expect(page.get_by_text("Cleared: **bold** <b>x</b>")).to_be_visible()
    expect(page.get_by_text("Chance of *late* `runs`").first).to_be_visible()
