"""Studies through refreshes, restarts, kills, several tabs and several visitors."""

import re
import shutil
from urllib.parse import parse_qs, urlsplit

from click.testing import CliRunner
from playwright.sync_api import expect

from benchmarks.sections import durability
from rsfeas import Study
from rsfeas.cli import main
from rsfeas.core.paths import SAMPLES
from rsfeas.study.library import Library, new_id
from rsfeas.ui import visitors
from rsfeas.wording import text
from tests.browser.harness import ROOT, go_to, idle, serve

NAME = "**Q3** <b>plan</b> :smile:"
RELEASED = ROOT / "tests" / "fixtures" / "inventory-v1.rsfeas"
SECRET_MODEL = re.sub(
    r"(?m)^title = .*", 'title = "Our secret"', (SAMPLES / "inventory77.toml").read_text("utf-8")
)


def study_id(page):
    return parse_qs(urlsplit(page.url).query)["study"][0]


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    idle(page)


def panel(page):
    page.get_by_role("button", name="Study:").click()
    expect(page.get_by_role("button", name="New study")).to_be_visible()
    idle(page)


def passes(page):
    return page.get_by_role("cell", name="Finished", exact=True)


def run_pass(page):
    click(page, "Run pass")
    expect(passes(page)).to_have_count(1)


def open_tab(page, url):
    tab = page.context.new_page()
    tab.goto(url)
    idle(tab)
    return tab


def test_refresh_second_tab_and_the_list(visit, server, tmp_path):
    page = visit(server.url)
    assert study_id(page) == "new"
    run_pass(page)
    first = study_id(page)
    go_to(page, "Walks")
    assert study_id(page) == first
    page.go_back()
    expect(passes(page)).to_have_count(1)
    page.reload()
    expect(passes(page)).to_have_count(1)
    expect(page.get_by_test_id("stAlert")).to_have_count(0)
    second = open_tab(page, page.url)
    expect(second.get_by_test_id("stAlert")).to_contain_text("This tab has a copy")
    expect(passes(second)).to_have_count(1)
    second.close()

    panel(page)
    page.get_by_label("Name", exact=True).fill(NAME)
    page.keyboard.press("Enter")
    row = page.locator(f".st-key-saved_study_{first}")
    expect(row).to_contain_text("**Q3** <b>plan</b>")
    assert NAME in row.inner_text().replace(text.WORD_JOINER, "")
    with page.expect_download() as download:
        click(page, "Download study")
    download.value.save_as(file := tmp_path / download.value.suggested_filename)
    assert Study.load(file).notes["name"] == NAME

    (cut := tmp_path / "cut.rsfeas").write_bytes(file.read_bytes()[:5000])
    uploader = page.get_by_test_id("stPopoverBody").locator("input[type=file]")
    uploader.set_input_files(cut)
    expect(page.get_by_test_id("stAlert")).to_contain_text("truncated")
    assert study_id(page) == first
    idle(page)
    uploader.set_input_files(file)
    page.wait_for_url(lambda url: first not in url)
    idle(page)
    expect(passes(page)).to_have_count(1)

    panel(page)
    click(page, "New study")
    expect(passes(page)).to_have_count(0)
    page.go_back()
    expect(passes(page)).to_have_count(1)
    page.go_forward()
    expect(passes(page)).to_have_count(0)
    idle(page)
    panel(page)
    expect(page.get_by_test_id("stPopoverBody")).to_contain_text("plan</b> :\u2060smile: (2)")
    row.get_by_role("button", name="Open").click()
    expect(passes(page)).to_have_count(1)
    idle(page)
    panel(page)
    row.get_by_role("button", name="Delete").click()
    idle(page)
    assert list(server.data.rglob(f"{first}.rsfeas"))
    click(page, "Delete for good")
    expect(row).to_have_count(0)
    expect(passes(page)).to_have_count(0)
    assert not list(server.data.rglob(f"{first}*"))


def test_a_job_outlives_a_refresh_and_a_study_its_server(visit, tmp_path):
    model, data = durability.write_model(tmp_path), tmp_path / "data"
    command, slow = durability.dashboard(model), {"SECONDS_A_REPLICATION": 0.01}
    with serve(command, data=data, env=slow) as server:
        page = visit(server.url)
        untouched = urlsplit(page.url).query
        page.get_by_role("button", name="Run pass").click()
        expect(page.locator("[class*=st-key-stop_job] button")).to_be_visible()
        first = study_id(page)
        page.reload()
        page.locator("[class*=st-key-stop_job] button").click()
        expect(page.get_by_role("button", name="Resume pass")).to_be_enabled()
        page.get_by_label("Exact loss limit").fill("3")
        page.keyboard.press("Enter")
        expect(page.get_by_test_id("stSlider").filter(has_text="3%")).to_be_visible()
        page.goto("about:blank")
    with serve(command, data=data) as server:
        another = visit(f"{server.url}/?{untouched}")
        assert study_id(another) == "new"
        expect(another.get_by_test_id("stAlert")).to_have_count(0)
        another.close()
        page.goto(server.url)
        expect(page.get_by_role("textbox", name="Exact loss limit")).to_have_value("3%")
        assert study_id(page) == first
        page.goto("about:blank")
    model.write_text(durability.MODEL.replace("- risk", "- 2 * risk"), encoding="utf-8")
    with serve(command, data=data) as server:
        for address in ("", f"/?study={first}"):
            page.goto(server.url + address)
            expect(page.get_by_test_id("stAlert")).to_contain_text("model has changed")
            assert study_id(page) == first
        page.goto("about:blank")
    assert first in Library(data / "studies" / "local")


def test_only_the_launchers_link_opens_the_owners_studies(visit, start_server, tmp_path):
    """The release kept the owner's studies in `local`, and a shared server's by their cookie."""
    cookie, data, ids = "c" * 64, tmp_path / "data", [new_id(), new_id()]
    for folder, id in zip(("local", visitors.digest(cookie)), ids, strict=True):
        (data / "studies" / folder).mkdir(parents=True)
        shutil.copy(RELEASED, data / "studies" / folder / f"{id}.rsfeas")
    (model := tmp_path / "own.toml").write_text(SECRET_MODEL, encoding="utf-8")
    server = start_server(durability.dashboard(model), data=data, env={"RSFEAS_TOKEN": None})

    page = visit(f"{server.url}/?study={ids[0]}&token=wrong", owner=False)
    expect(page.get_by_test_id("stAlert")).to_contain_text("None of your saved studies")
    expect(page.get_by_test_id("stSidebar")).to_contain_text(f"rsfeas link {server.url}")
    expect(page.get_by_text("Our secret")).to_have_count(0)
    panel(page)
    expect(page.get_by_role("button", name="Delete")).to_have_count(0)
    page.keyboard.press("Escape")
    run_pass(page)
    [saved] = data.rglob(f"{study_id(page)}.rsfeas")
    [given] = [one for one in page.context.cookies() if one["name"] == visitors.COOKIE]
    assert given["httpOnly"] and saved.parent.name not in ("local", given["value"])

    [link] = re.findall(r"http\S+token=\S+", server.output())
    again = CliRunner().invoke(main, ["link", server.url], env={"RSFEAS_DATA_DIR": str(data)})
    assert again.output.strip() == link
    page.context.add_cookies([{"name": visitors.COOKIE, "value": cookie, "url": server.url}])
    page.goto(link)
    expect(page.get_by_role("button", name="Study: Our secret")).to_be_visible()
    assert "token" not in page.url
    idle(page)
    panel(page)
    rows = [page.locator(f".st-key-saved_study_{id}") for id in ids]
    assert len({row.locator("strong").inner_text() for row in rows}) == 2
    rows[1].get_by_role("button", name="Open").click()
    page.wait_for_url(f"**/?study={ids[1]}")


def test_a_failed_save_is_in_sight_and_work_goes_on(visit, start_server, tmp_path):
    (blocked := tmp_path / "not a folder").touch()
    page = visit(start_server(data=blocked).url)
    run_pass(page)
    expect(page.get_by_test_id("stAlert")).to_contain_text("could not be saved")
    passes(page).scroll_into_view_if_needed()
    expect(page.get_by_test_id("stAlert")).not_to_be_in_viewport()
    expect(page.get_by_text("The study is not being saved")).to_be_in_viewport()


def test_a_killed_server_loses_no_pass(browser, tmp_path):
    counts = durability.kills(browser, tmp_path, times=2)
    assert [counts[check] for check in ("whole", "same", "reopened", "tidied")] == [2] * 4


def test_tabs_running_at_once_get_what_they_get_alone(browser, tmp_path):
    assert durability.tabs_alike(browser, tmp_path, durability.write_model(tmp_path), 3) == 3
