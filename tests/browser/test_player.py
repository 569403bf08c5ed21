import pytest
from playwright.sync_api import expect

from tests.browser import frames, harness


@pytest.fixture(scope="module")
def films():
    script = harness.ROOT / "tests" / "browser" / "player_app.py"
    with harness.serve(harness.streamlit_command(script)) as server:
        yield server.url


def now(page):
    return float(page.get_by_test_id("player").get_attribute("data-now"))


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_controls_move_the_clock_and_the_caption(visit, films):
    page = visit(films)
    clock, caption = page.get_by_test_id("player-clock"), page.get_by_test_id("player-caption")
    expect(caption).to_have_text("At the start")
    press(page, "Step forward")
    expect(clock).to_have_text("Replications: 10 of 1,000")
    page.get_by_label("Position").fill("330")
    page.keyboard.press("ArrowRight")
    expect(clock).to_have_text("Replications: 333 of 1,000")  # an event is never stepped over
    expect(caption).to_have_text("<img src=x onerror=alert(1)> **B**")
    press(page, "Step back")
    expect(caption).to_have_text("At the start")

    page.get_by_label("Position").fill("900")
    page.get_by_label("Speed").select_option("4")
    press(page, "Play")
    expect(caption).to_have_text("At the end")
    page.get_by_label("Speed").select_option("0.25")
    press(page, "Play")
    press(page, "Pause")
    paused = now(page)
    harness.idle(page)
    assert now(page) == paused < 900


def test_the_place_is_kept_until_the_film_changes(visit, films):
    page = visit(f"{films}?film=log")
    page.get_by_label("Position").fill("500")
    assert now(page) == pytest.approx(1000**0.5)
    page.get_by_text("Push the player down").click()
    expect(page.get_by_text("Pushed")).to_be_visible()
    harness.idle(page)
    assert now(page) == pytest.approx(1000**0.5)

    canvas = page.locator("canvas")
    canvas.click(position={"x": 0.68 * canvas.bounding_box()["width"] + 96, "y": 50})
    expect(page.get_by_text("Chosen: 9")).to_be_visible()  # the top row's second cell
    page.get_by_text("Another film").click()
    expect(page.get_by_test_id("player")).to_have_attribute("data-film", "second")
    assert now(page) == 1


def test_a_growing_film_plays_on_without_a_blank_frame(visit, films):
    page = visit(f"{films}?film=growing", theme="dark", scale=2)
    player = page.get_by_test_id("player")
    page.get_by_label("Position").fill("500")
    press(page, "Play")
    before, end = now(page), player.get_attribute("data-end")
    watched = frames.watch(player, 1)
    expect(player).not_to_have_attribute("data-end", end)
    assert watched.blank == 0 < watched.inspected
    assert now(page) > before

    page.set_viewport_size({"width": 500, "height": 900})
    harness.idle(page, quiet=0.1)
    canvas = page.locator("canvas")
    expect(canvas).to_have_attribute("width", str(2 * canvas.evaluate("c => c.clientWidth")))
