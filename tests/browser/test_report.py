"""The report's own script, in Chromium with no network: its sliders, on paper and on a phone."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

import rsfeas
from rsfeas.planning.recommendation import steady_estimates
from rsfeas.review import notes
from rsfeas.ui.workspace import Workspace
from tests.review.readers import Dashboard, Report, figures_in

DECIDED, MOVED = {"overrun": 0.1, "stockout": 0.2}, {"overrun": 0.05, "stockout": 0.1}
TYPED = "</script><img src=x> & <b>co</b>"
READ_PANEL = """panel => [...panel.children].map(part => part.rows
    ? ["table", [...part.rows].map(row => [...row.cells].map(cell => cell.textContent))]
    : [part.className, part.textContent])"""
TOO_WIDE = """() => [...document.querySelectorAll("body *:not(.wide *, svg *)")]
    .filter(one => one.getBoundingClientRect().right > innerWidth + 1).map(one => one.outerHTML)"""


@pytest.fixture(scope="module")
def study():
    sample = rsfeas.Study.from_file("inventory77")
    constraints = dict(sample.settings.constraints)
    constraints["stockout"] = rsfeas.Chance("stockout_periods", above=0, label=TYPED)
    study = rsfeas.Study(sample.model, constraints, sample.settings.objective)
    study.settle_region({"overrun": [0.05, 0.1], "stockout": [0.1, 0.2, 0.3]})
    study.best(MOVED)
    study.best(DECIDED)
    steady_estimates(study, MOVED)
    study.notes["decision"] = notes.decision_note(study, "s=30, S=60", DECIDED, TYPED)
    for number in range(notes.MOST_POSITIONS):
        position = notes.Position(f"{'W' * 50} {number}", DECIDED, "Why not. " * 5 * number)
        study.notes["positions"] = notes.with_position(study, position)
    return study


@pytest.fixture(scope="module")
def file(study, tmp_path_factory):
    rsfeas.write_report(study, path := tmp_path_factory.mktemp("report") / "report.html")
    return path


@contextmanager
def offline(browser, file, **options):
    context, faults = browser.new_context(offline=True, **options), []
    try:
        page = context.new_page()
        page.on("request", lambda asked: asked.url.startswith("http") and faults.append(asked.url))
        page.on("pageerror", faults.append)
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.goto(file.as_uri())
        yield page
        assert not faults
    finally:
        context.close()


def test_the_sliders_give_the_pages_answers_and_paper_says_if_they_moved(
    browser, study, file, monkeypatch
):
    answers = Report(file.read_bytes()).answers()
    with offline(browser, file) as page:
        panel, back = page.locator("#sliders"), page.get_by_role("button", name="Move them back")
        record = page.locator("body > :not(#sliders) p").all_inner_texts()

        def shown():
            stops = tuple(page.locator("output").all_inner_texts())
            parts = page.locator("#looked-up").evaluate(READ_PANEL)
            assert parts == answers[stops]
            return stops, parts

        assert shown()[0] == ("10%", "20%")
        expect(back).to_be_disabled()
        page.emulate_media(media="print")
        expect(panel).to_be_hidden()
        page.emulate_media(media="screen")

        for slider, stop in zip(page.get_by_role("slider").all(), ("5%", "10%"), strict=True):
            slider.press("End")
            while slider.get_attribute("aria-valuetext") != stop:
                assert slider.input_value() != "0"
                slider.press("ArrowLeft")
                shown()
        stops, parts = shown()
        assert stops == ("5%", "10%") and parts[0][1].endswith("up to 70.")
        assert page.locator("body > :not(#sliders) p").all_inner_texts() == record
        assert page.locator("img, b").count() == 0 and TYPED in panel.inner_text()

        page.emulate_media(media="print")
        assert "were moved from the limits of the decision" in panel.inner_text()
        assert f"{TYPED}, at most 10%" in panel.inner_text()
        page.emulate_media(media="screen")
        back.click()
        assert shown()[0] == ("10%", "20%")
        expect(
            panel.get_by_text("The sliders stand at the limits of the decision.")
        ).to_be_visible()

    screen = Dashboard(Workspace(study), monkeypatch).screen(MOVED)
    figures = [one for one in figures_in(parts) if not one.text.startswith("Compared with")]
    assert len(figures) > 15
    for figure in figures:
        assert figure in screen.cells if figure.row else screen.says(figure.text), figure


def test_it_fits_a_phone_and_its_sliders_take_a_tap(browser, file):
    phone = {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True}
    with offline(browser, file, **phone) as page:
        assert page.evaluate("innerWidth") == 360 and page.evaluate(TOO_WIDE) == []
        page.get_by_role("slider").first.tap(position={"x": 3, "y": 14})
        expect(page.get_by_text("The sliders were moved")).to_be_visible()


def test_it_reads_without_scripts(browser, file):
    with offline(browser, file, java_script_enabled=False) as page:
        expect(page.locator("#sliders")).to_be_hidden()
        expect(page.get_by_role("img", name="Policies cleared at other limits")).to_be_visible()
        words = page.inner_text("body")
    for expected in ("Choose s=30, S=60", "Fill rate", "Demand is Poisson", "from 20% to"):
        assert expected in words


def test_its_policy_runs_no_other_script(browser, file, tmp_path):
    added = file.read_bytes().replace(b"</h1>", b"</h1><script>window.ran = true</script>", 1)
    (changed := tmp_path / "changed.html").write_bytes(added)
    with (
        pytest.raises(AssertionError, match="Content Security Policy"),
        offline(browser, changed) as page,
    ):
        ran = page.evaluate("window.ran")
    assert ran is None
