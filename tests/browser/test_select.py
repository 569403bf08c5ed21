"""Each problem on the Select page is run to its end, and checked against the API's result."""

import sys
from dataclasses import replace

import pytest
from playwright.sync_api import expect

import rsfeas
from rsfeas.charts.select_film import CEILING
from rsfeas.lab.selection_samples import SAMPLES
from tests.browser import frames, harness
from tests.browser.test_model import choose

LIMITS = {"overrun": 0.05, "stockout": 0.05}


def press(page, name):
    page.get_by_role("button", name=name).click()
    harness.idle(page)


def open_sample(page, sample):
    page.get_by_test_id("stSidebar").get_by_text(SAMPLES[sample].title, exact=True).click()
    harness.idle(page)


def enter(page, box, value):
    page.get_by_label(box, exact=True).fill(value)
    page.keyboard.press("Enter")
    harness.idle(page)


def expect_heading(page, words):
    expect(page.get_by_role("heading", name=words)).to_be_visible()
    harness.idle(page)


def expect_traces(page, pick, nobody="No winner"):
    """What the canvas draws from, and the captions as a viewer steps through."""
    player, trace = page.get_by_test_id("player"), pick.trace
    expect(player).to_have_attribute("data-end", f"{pick.cost:.0f}")
    shown = player.evaluate("root => root.player.film")
    (leads, _, evidence), (bars,) = shown["panels"], shown["side"]
    (line,) = (layer for layer in evidence["layers"] if layer["kind"] == "Line")
    assert line["x"] == trace["cost"].tolist()
    shares = (trace["evidence"] / trace["threshold"]).clip(0, CEILING)
    assert line["y"] == pytest.approx(shares.tolist()) and line["y"][-1] >= 1
    nominees = trace["nominee"].fillna(nobody)
    assert leads["names"] == nominees[nominees != nominees.shift()].tolist()
    for name, share in zip(bars["names"], bars["values"][-1], strict=True):
        if "other" not in name:
            assert share * pick.cost == pytest.approx(pick.spending[name].iloc[-1])
    shaded = [layer for layer in evidence["layers"] if layer["kind"] == "Stretch"]
    shaded = [layer for layer in shaded if not layer["whole"]]
    for row in trace[:-1].itertuples():
        assert any(one["start"] <= row.cost < one["end"] for one in shaded) != row.answerable

    page.locator("canvas").press("End")
    assert "In the lead" in frames.clear_lettering(player)
    for row in trace[:-4:-1].itertuples():
        expect(player).to_have_attribute("data-now", f"{row.cost:.0f}")
        expect(page.get_by_test_id("player-caption")).to_contain_text(row.pitfall)
        page.keyboard.press("ArrowLeft")
    expect(page.get_by_text(pick.promise)).to_be_attached()
    for name in pick.runners_up:
        expect(page.get_by_role("cell", name=name, exact=True)).to_be_attached()
    return bars


def test_each_sample_runs_to_its_end(page):
    harness.go_to(page, "Select")
    page.set_viewport_size({"width": 1024, "height": 700})
    for name, sample in SAMPLES.items():
        pick = sample.instance.start(seed=1).advance()
        open_sample(page, name)
        expect_heading(page, f"Choose {pick.best}" if pick.best else "There is no winner")
        bars = expect_traces(page, pick)
        assert bars["targets"] == pytest.approx(sample.instance.optimum().shares.tolist(), abs=1e-6)
        page.get_by_test_id("stMain").evaluate("main => main.scrollTo(0, 0)")
        expect(page.get_by_text("Matches the known truth")).to_be_in_viewport()
        expect(page.get_by_test_id("player-caption")).to_be_in_viewport()

    published = SAMPLES["cycle"].instance.start(seed=1, method="ends").advance()
    choose(page, "Method", "ENDS as published")
    harness.go_to(page, "Explore")
    harness.go_to(page, "Select")
    expect_heading(page, f"picks {published.best}, and that is wrong")
    assert expect_traces(page, published)["targets"] == []


def test_a_spent_budget_resumes_and_a_false_bound_is_reported(page):
    pick = SAMPLES["misleading-model"].instance.start(seed=1).advance()
    harness.go_to(page, "Select")
    open_sample(page, "misleading-model")
    page.get_by_text("Advanced", exact=True).click()
    enter(page, "Budget, in cost units", f"{0.6 * pick.cost:.0f}")
    expect_heading(page, "leads, but is not certified")
    expect(page.get_by_text("What is promised")).to_have_count(0)
    press(page, "Double the budget")
    expect_heading(page, f"Choose {pick.best}")
    expect_traces(page, pick)

    false = replace(SAMPLES["misleading-model"].instance, bounds=[5, 0])
    seed = next(seed for seed in range(1, 50) if false.start(seed).advance().contradictions)
    enter(page, "Seed", str(seed))
    page.get_by_role("textbox", name="Bias bound").fill("5")
    page.keyboard.press("Enter")
    expect_heading(page, "the data contradict the bias bound")
    expect(page.get_by_text("against a bound of 5")).to_be_visible()


def test_the_open_study_is_played_and_follows_its_limits(page):
    pick = rsfeas.Study.from_file("inventory77").best(LIMITS)
    harness.go_to(page, "Select")
    press(page, "Find the cheapest policy")
    expect_heading(page, f"Choose {pick.best}")
    expect(page.get_by_text("Matches the known truth")).to_be_visible(timeout=90_000)
    assert sum(expect_traces(page, pick, "No policy")["targets"]) == pytest.approx(1)

    enter(page, "Exact stockout limit", "0.001")
    expect_heading(page, "There is no policy to choose")
    expect(page.get_by_text("That simulated nothing")).to_be_attached()


def test_a_slow_model_is_watched_stopped_and_resumed(start_server, visit, tmp_path):
    calls, slow = tmp_path / "calls", tmp_path / "slow"
    slow.touch()
    (tmp_path / "shop.py").write_text(
        "import os, time, rsfeas\n"
        "def simulate(system, rng):\n"
        f"    time.sleep(0.2 * os.path.exists({str(slow)!r}))\n"
        f"    with open({str(calls)!r}, 'a') as calls: calls.write('.')\n"
        "    return {'cost': rng.normal(len(system), len(system))}\n"
        "model = rsfeas.Model(simulate, ['**A**', 'today <b>'], current='today <b>',\n"
        "    objective=rsfeas.Minimize('cost', 1))\n",
        encoding="utf-8",
    )
    command = [sys.executable, "-c", "from rsfeas.cli import main; main()", tmp_path / "shop.py"]
    server = start_server([*command, "--port", "{port}", "--no-browser"])
    page = visit(f"{server.url}/select")
    assert not calls.exists()
    page.get_by_role("button", name="Find the cheapest system").click()
    expect(page.get_by_test_id("player-caption")).to_contain_text("leads")
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_text("The run was stopped")).to_be_visible()
    slow.unlink()
    press(page, "Resume")
    expect_heading(page, "Choose **A**")
    expect(page.get_by_role("cell", name="today <b> (current)")).to_be_attached()

    made = calls.read_text()
    harness.go_to(page, "Explore")
    harness.go_to(page, "Select")
    expect_heading(page, "Choose **A**")
    expect(page.get_by_text("That simulated nothing")).to_be_attached()
    assert calls.read_text() == made
