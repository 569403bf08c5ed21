"""A chair and guests in separate browser profiles, and a class that gets a copy each."""

import re
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from rsfeas.review import notes
from rsfeas.study.library import Library
from rsfeas.wording import sentences, text
from tests.browser import crowd, harness, proxy
from tests.browser.harness import go_to, idle
from tests.browser.test_studies import click, panel, passes, run_pass, study_id

PHONE = (390, 800)
TYPED = "**Ops** <b>b</b> [c](/d)"
GONE = "This link no longer works."


def open_invite(chair, tab="To a meeting"):
    chair.get_by_role("button", name="Invite others").click()
    chair.get_by_role("tab", name=tab).click()
    idle(chair)


def close_invite(chair):
    chair.keyboard.press("Escape")
    expect(chair.get_by_role("tab", name="To a meeting")).to_have_count(0)
    idle(chair)


def invite(chair, kind="meeting"):
    open_invite(chair, "To a meeting" if kind == "meeting" else "To a copy each")
    chair.get_by_role("button", name="Make the").click()
    link = chair.locator(f".st-key-link_{kind} code").inner_text()
    expect(chair.locator(f".st-key-link_{kind} img")).to_be_visible()
    close_invite(chair)
    return link


def enter(page, label, typed):
    page.get_by_role("textbox", name=label).fill(typed)
    page.keyboard.press("Enter")
    idle(page)


def stockout_limit(page):
    return page.get_by_role("textbox", name="Exact stockout limit")


def submit(guest, name, note=""):
    guest.get_by_label("Who you speak for").fill(name)
    guest.get_by_label("Why (optional)").fill(note)
    click(guest, "Submit these limits")


@pytest.mark.skipif(not proxy.NGINX, reason="It needs nginx.")
def test_a_meeting_through_a_proxy(visit, start_server):
    port = harness.free_port()
    public = f"http://meeting.localhost:{port}"
    command = [sys.executable, "-m", "rsfeas", "--port", "{port}", "--no-browser"]
    server = start_server([*command, "--public-url", public])
    library = Library(server.data / "studies" / "local")

    with proxy.nginx(port, server.url, keeps_host=False):
        chair = visit(f"{public}/?token={harness.TOKEN}", owner=False)
        run_pass(chair)
        private = study_id(chair)
        panel(chair)
        click(chair, "New study")
        link = invite(chair)
        assert link.startswith(f"{public}/?invite=")
        shared = study_id(chair)
        finance, ops, late = (visit(link, owner=False, size=s) for s in (PHONE, PHONE, (1024, 700)))
        expect(chair.get_by_text("3 guests here")).to_be_visible()

        # Passes stay within the chair's budget, and their evidence reaches everyone.
        open_invite(chair)
        enter(chair, "Budget for guests", "500")
        close_invite(chair)
        click(finance, "Ask for a pass")
        expect(chair.get_by_text("needs more than the guests' budget")).to_be_visible()
        assert library.load(shared).replications <= 500
        open_invite(chair)
        enter(chair, "Budget for guests", "100000")
        close_invite(chair)
        click(finance, "Ask for a pass")
        for guest in (finance, ops, late):
            expect(guest.get_by_text("Choose s=32, S=70")).to_be_visible()

    # The pages reconnect by themselves, to a proxy that keeps the Host header.
    with proxy.nginx(port, server.url, keeps_host=True):
        for page in (chair, finance, ops, late):
            page.reload()
        idle(chair)
        go_to(chair, "Review")
        enter(finance, "Exact stockout limit", "20")
        enter(ops, "Exact stockout limit", "2")
        submit(finance, "Finance", "Only for the chair")
        expect(chair.get_by_text("Finance submitted a position")).to_be_visible()
        expect(chair.get_by_text("Only for the chair")).to_be_visible()
        submit(ops, "Finance")
        expect(ops.get_by_text("Somebody else has used the name")).to_be_visible()
        submit(ops, TYPED)
        expect(chair.get_by_text(f"{TYPED} submitted a position")).to_be_visible()
        finance.reload()
        for page, limit in ((chair, "5%"), (finance, "20%"), (ops, "2%"), (late, "5%")):
            expect(stockout_limit(page)).to_have_value(limit)
        expect(finance.get_by_text("The chair has Finance")).to_be_visible()
        expect(late.get_by_text(re.compile("Finance|Ops|Only for the chair"))).to_have_count(0)

        # No address gives a guest another page, another study, or this one as their own.
        token = urlsplit(link).query
        for address in (f"/model?{token}", f"/review?{token}&study={private}"):
            late.goto(public + address)
            expect(late.get_by_text("You are a guest")).to_be_visible()
            idle(late)
            offered = late.get_by_test_id("stMain").get_by_role("button", include_hidden=True)
            assert set(offered.all_inner_texts()) <= {"Submit these limits", "Ask for a pass", ""}
            for part in ("stTopNavLink", "stSidebar", "stFileUploader", "stDownloadButton"):
                expect(late.get_by_test_id(part)).to_have_count(0)
        for id in (private, shared):
            late.goto(f"{public}/review?study={id}")
            expect(late.get_by_text("None of your saved studies")).to_be_visible()
            expect(late.get_by_text("Only for the chair")).to_have_count(0)
        late.goto(link[:-1])
        expect(late.get_by_text(GONE)).to_be_visible()

        open_invite(chair)
        click(chair, "Withdraw the link")
        late.goto(link)
        for guest in (finance, ops, late):
            expect(guest.get_by_text(GONE)).to_be_visible()
            expect(guest.get_by_role("slider")).to_have_count(0)
        for page in (chair, finance, ops, late):
            page.goto("about:blank")

    study = library.load(shared)
    held = {one.name: one.limits["stockout"] for one in notes.positions(study)}
    assert held == {"Finance": 0.2, TYPED: 0.02}
    assert notes.decision(study) is None and study.settings == library.load(private).settings
    assert "Traceback" not in server.output()


def test_thirty_guests_and_a_copy_each(visit, server):
    chair = visit(server.url)
    run_pass(chair)
    link, shared = invite(chair), study_id(chair)
    with ThreadPoolExecutor(1) as thread:
        redraws = thread.submit(crowd.slide, link, 30, 0.01, lambda moves: moves < 3).result()
    assert len(redraws) == 90 and not crowd.faults(redraws)
    study = Library(server.data / "studies" / "local").load(shared)
    for redraw in redraws:
        limits = {name: float(shown[:-1]) / 100 for name, shown in redraw.shown.items()}
        headline = sentences.headline(study.known_at(limits), study.model.noun)
        assert redraw.headline == text.markdown(headline)
    assert len({redraw.headline for redraw in redraws}) > 10

    link = invite(chair, "copies")
    enter(chair, "Exact stockout limit", "3")
    first, second = visit(link, owner=False), visit(link, owner=False)
    expect(passes(first)).to_have_count(1)
    enter(first, "Exact stockout limit", "20")
    for page, limit in ((first, "20%"), (second, "5%")):
        page.goto(link)
        expect(stockout_limit(page)).to_have_value(limit)
        assert "invite" not in page.url
    expect(stockout_limit(chair)).to_have_value("3%")
