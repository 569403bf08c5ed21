"""The Model page's ways in, on small look-alikes of the files that people bring."""

import csv
import io
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import TimeoutError as TimedOut
from playwright.sync_api import expect

from rsfeas.models.model_file import read_model_file
from rsfeas.ui.model.files import EXAMPLE
from tests.browser import harness

HOSTILE = ["=1+1", "![x](/none.png) **b** <b>c</b> :red[d]"]


def way(page, title):
    page.get_by_role("radio", name=title).click()
    harness.idle(page)


def upload(page, name, content, place=0):
    data = content if isinstance(content, bytes) else content.encode()
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    page.locator("input[type=file]").nth(place).set_input_files(file)


def choose(page, label, option):
    harness.idle(page)
    box = page.get_by_role("combobox", name=label)
    offered = page.get_by_role("option", name=option).first
    # A list closes if its box moves, as in a panel that is still opening. A user opens it again.
    for patience in (3, 3, harness.PATIENCE):
        box.scroll_into_view_if_needed()
        harness.idle(page, 0.1)
        box.click()
        box.fill(option)
        try:
            offered.click(timeout=1000 * patience)
            break
        except TimedOut:
            if patience == harness.PATIENCE:
                raise
            box.blur()
    harness.idle(page)


def box(page, label):
    """By its label, with or without the unit in brackets."""
    named = page.get_by_label(re.compile(rf"^{re.escape(label)}( \(.*\))?$"))
    return page.locator("input, textarea").and_(named)


def fill(page, label, value):
    box(page, label).fill(value)
    box(page, label).press("Enter")
    harness.idle(page)


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def downloaded(page, name):
    with page.expect_download() as download:
        press(page, name)
    return Path(download.value.path()).read_bytes()


def says(page, words):
    expect(page.get_by_text(words).first).to_be_visible()


def runs(first, counts):
    """The first scenario never waits over 10, and the second nearly always does."""
    rng = np.random.default_rng(first)
    parts = [
        pd.DataFrame({"Scenario": name, "Replication": first + np.arange(count)}).assign(
            wait=rng.normal([6, 14][HOSTILE.index(name)], 1, count).round(4)
        )
        for name, count in counts.items()
    ]
    return pd.concat(parts).to_csv(index=False)


def test_resampled_demand_leads_to_a_recommended_policy(server, visit):
    months = pd.period_range("2020-01", periods=36, freq="M").astype(str)
    parts = pd.DataFrame(np.random.default_rng(1).poisson(2.0, (300, 36)), columns=months)
    parts = parts.astype("Int64").set_axis([f"P{n:04}" for n in range(300)]).rename_axis("part")
    parts.iloc[:200, 24:] = pd.NA
    page = visit(f"{server.url}/model")
    way(page, "Demand history")
    upload(page, "parts.csv", parts.to_csv())
    item = page.get_by_role("combobox", name="Item, of 300")
    expect(item).to_have_value(re.compile(r"P02\d\d · 36 months"))
    choose(page, "Item, of 300", "P0123")
    page.get_by_text("and other options").click()
    choose(page, "Model of demand", "Resampled")
    says(page, "12 of 36 periods are missing")
    fill(page, "Lead time", "2")
    press(page, "Recommend a policy")
    says(page, re.compile(r"Choose s=\d+, S=\d+: the cheapest policy"))

    harness.go_to(page, "Model")
    expect(box(page, "Lead time")).to_have_value("2")
    way(page, "This model")
    spec = read_model_file(downloaded(page, "Download model file"))
    assert list(spec.demand.values) == parts.loc["P0123"].dropna().tolist()
    assert spec.lead_time.periods == (2,)


def test_a_table_makes_the_round_trip_and_its_names_stay_text(server, visit):
    page = visit(f"{server.url}/model")
    way(page, "Replication table")
    upload(page, "runs.csv", runs(1, dict.fromkeys(HOSTILE, 2)))
    says(page, "runs.csv holds 2 scenarios with 2 runs each, and 1 output.")
    says(page, "If a rare event is the worry")
    choose(page, "Limit 1 kind", "The chance that")
    fill(page, "Limit 1 cut-off", "10")
    press(page, "Check these scenarios")
    expect(page.get_by_text("2 are still undecided")).to_be_in_viewport()
    told = page.locator(".st-key-more_runs [data-testid=stMarkdown] p").first
    expect(told).to_contain_text("![x](/none.png) **b** <b>c</b> :red[d]")
    expect(told.locator("*")).to_have_count(0)

    plan = list(csv.reader(io.StringIO(downloaded(page, "Download run plan").decode("utf-8-sig"))))
    assert plan[0] == ["Scenario", "Runs so far", "More runs"]
    assert {row[0] for row in plan[1:]} == {"'=1+1", HOSTILE[1]}

    upload(page, "other.csv", "Scenario,Replication,wait\nunheard of,3,1.5\n")
    says(page, re.compile("Unknown scenario 'unheard of'.*Nothing was added"))
    says(page, "2 are still undecided")
    more = runs(3, dict.fromkeys(HOSTILE, 150))
    upload(page, "more.csv", runs(1, dict.fromkeys(HOSTILE, 2)) + more.split("\n", 1)[1])
    says(page, "New replications: 300. Already there, so not counted: 4.")
    press(page, "Add these runs")
    says(page, "1 of 2 scenarios is cleared at this limit.")
    says(page, "Every scenario has its verdict")
    upload(page, "more.csv", more)
    says(page, "New replications: 0. Already there, so not counted: 300.")

    # The same file with another question is no fresh start.
    harness.go_to(page, "Model")
    fill(page, "Limit 1 cut-off", "11")
    says(page, "This keeps the 304 replications already made")
    press(page, "Ask this question")
    says(page, "No guarantee: this is a new question")


def test_the_form_goes_to_a_file_and_back_and_keeps_its_draft(server, visit):
    page = visit(f"{server.url}/model", theme="dark")
    way(page, "Build an inventory model")
    grid = box(page, "Values of s").input_value()
    fill(page, "Average demand", "400")
    expect(box(page, "Values of s")).not_to_have_value(grid)
    fill(page, "Lead time", "1 two")
    says(page, "Each lead time must be a number, not 'two'")
    harness.go_to(page, "Explore")
    harness.go_to(page, "Model")
    expect(box(page, "Lead time")).to_have_value("1 two")
    page.reload()
    expect(box(page, "Lead time")).to_have_value("1 two")
    expect(box(page, "Average demand")).to_have_value("400")
    fill(page, "Lead time", "1 2")
    choose(page, "My current policy", "(s, S)")
    fill(page, "My s", "1234")
    fill(page, "My S", "2000.5")
    box(page, "Name").fill(HOSTILE[1])
    press(page, "Save as a file")
    saved = downloaded(page, "Download model file")
    spec = read_model_file(saved)
    assert (spec.title, spec.demand.mean, spec.lead_time.periods) == (HOSTILE[1], 400, (1, 2))
    assert str(spec.policies.current) == "s=1234, S=2000.5"

    page = visit(f"{server.url}/model")
    way(page, "Sample or model file")
    upload(page, "bad.toml", saved.replace(b"horizon", b"horizn"))
    says(page, "Did you mean 'horizon'?")
    upload(page, "mine.toml", saved)
    page.locator(".st-key-offer_file").get_by_role("button", name="Edit in the form").click()
    expect(box(page, "My S")).to_have_value("2000.5")
    press(page, "Save as a file")
    assert downloaded(page, "Download model file") == saved
    page.keyboard.press("Escape")
    press(page, "Use this model")
    says(page, "policies to check against")
    harness.go_to(page, "Model")
    way(page, "This model")
    expect(page.get_by_role("heading", level=3)).to_contain_text(HOSTILE[1])


def test_unclear_files_are_asked_about_and_bad_ones_refused(server, visit):
    page = visit(f"{server.url}/model")
    way(page, "Replication table")
    upload(page, "text.csv", "Scenario,Replication,wait\nA,1,2.5\nA,2,#DIV/0!\nA,3,2.25\n")
    says(page, re.compile(r"row 3, column 'wait' holds '#DIV/0!'"))
    table = "Scenario;Replication;wait\nCafé;1;1.250\nCafé;2;2.500\nBar;1;3.125\nBar;2;4.750\n"
    upload(page, "saved.csv", table.encode("cp1252"))
    choose(page, "How was the text saved?", "Western")
    says(page, "could mark either decimals or thousands")
    expect(page.get_by_text("decimal=")).to_have_count(0)
    choose(page, "Which is the decimal mark?", "A comma")
    says(page, "the average was 2,906")
    page.get_by_role("button", name="Clear all").first.click()
    says(page, "are the same replication")
    choose(page, "Replication column", "None")
    says(page, "saved.csv holds 1 scenario with 4 runs")


def test_a_python_model_is_tried_on_request_and_given_a_question(start_server, visit, tmp_path):
    (tmp_path / "tills.py").write_text(EXAMPLE, encoding="utf-8")
    command = [sys.executable, "-m", "rsfeas", tmp_path / "tills.py", "--no-browser"]
    page = visit(f"{start_server([*command, '--port', '{port}']).url}/model")
    expect(page.get_by_role("button", name="Add a limit")).to_have_count(0)
    press(page, "Run a short trial")
    press(page, "Add a limit")
    choose(page, "Limit 1 kind", "The average of")
    says(page, re.compile(r"In \d+ trial runs of 4"))
    fill(page, "Limit 1 value", "16")
    press(page, "Ask this question")
    press(page, "Run pass")
    # The longest of 50 waits averages 54 minutes divided by the tills.
    says(page, "Cleared: 4; 5")
    says(page, "no verdict in this answer is wrong")
