"""The real app.py and launcher, around pages written for the test."""

import shutil
import sys

import pytest
from playwright.sync_api import expect

from rsfeas.wording import text
from tests.browser import harness

NAMES = [
    "s=30, S=70",
    "**bold** _slanted_ `code` ~~struck~~ a|b \\ &amp;",
    "![picture](/none.png) [link](/there) <a href='/there'>link</a> <b>bold</b>",
    ":red[colour] :smile: :+1: :material/home: :material_home: :streamlit: :small[x] a:b",
    "$5 to $10, $$x^2$$ %{x}",
    "www.plan.example http://plan.example me@plan.example",
    "a -> b <- c <-> d -- e >= f <= g ~= h",
    "# 1. heading",
]
EXPLORE = f"""
import plotly.graph_objects as go
import streamlit as st
from rsfeas import InputError
from rsfeas.ui import launch
from rsfeas.wording import text

def refuse():
    raise InputError("Refused in a *callback*")

st.text(f"{{launch.options}}, shared={{launch.is_shared()}}")
st.text([st.get_option("server." + key) for key in ("address", "enableCORS")])
st.button("Refuse", on_click=refuse)
with st.container(key="names"):
    for name in {NAMES!r}:
        st.markdown(text.markdown(name))
        st.button(text.markdown(name))
ticks = [text.plotly(name) for name in {NAMES!r}]
st.plotly_chart(go.Figure(go.Bar(y=ticks, x=[1] * len(ticks), orientation="h")))
"""
WALKS = "import rsfeas\nraise rsfeas.ModelError('The model *failed*')"
LAUNCH = """
import pathlib, rsfeas.core.paths
rsfeas.core.paths.DASHBOARD = pathlib.Path("..", "dashboard").resolve()
from rsfeas.ui import launch
launch.serve(launch.Options("inventory77", seed=7), port={port}, host=None, open_browser=False)
"""
# Another name for loopback stands in for an open address, so a failure here exposes nothing.
CARELESS = '[server]\naddress = "localhost"\nenableCORS = false\n'


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shell")
    dashboard, working = folder / "dashboard", folder / "working"
    for name in ("pages", ".streamlit"):
        shutil.copytree(harness.ROOT / name, dashboard / name)
    shutil.copy(harness.ROOT / "app.py", dashboard)
    (dashboard / "pages" / "explore.py").write_text(EXPLORE, encoding="utf-8")
    (dashboard / "pages" / "walks.py").write_text(WALKS, encoding="utf-8")
    (working / ".streamlit").mkdir(parents=True)
    (working / ".streamlit" / "config.toml").write_text(CARELESS, encoding="utf-8")
    with harness.serve([sys.executable, "-c", LAUNCH], cwd=working) as server:
        yield server.url


def test_errors_are_messages_and_the_launchers_settings_win(visit, shell):
    page = visit(f"{shell}/walks")
    expect(page.get_by_test_id("stAlert")).to_have_text("The model *failed*")
    harness.go_to(page, "Explore")
    expect(page.get_by_text("model='inventory77'")).to_contain_text(
        "seed=7, time_limit=None, public_url=None), shared=False"
    )
    expect(page.get_by_text("['127.0.0.1', True]")).to_be_visible()
    expect(page.get_by_text("Deploy")).to_have_count(0)
    page.get_by_role("button", name="Refuse").click()
    expect(page.get_by_test_id("stAlert")).to_have_text("Refused in a *callback*")
    page.get_by_test_id("stMainMenu").click()
    expect(page.get_by_role("menuitemradio", name="Dark")).to_be_visible()


def test_users_text_stays_text(visit, shell):
    page = visit(shell)
    expect(page.locator(".ytick")).to_have_text(NAMES)
    shown = page.locator(".st-key-names [data-testid=stMarkdownContainer]")
    words = [line.replace(text.WORD_JOINER, "").strip() for line in shown.all_inner_texts()]
    assert words == [name for name in NAMES for _ in ("text", "label")]
    expect(shown.locator("p *")).to_have_count(0)
    expect(page.locator(".ytick a")).to_have_count(0)


def test_the_harness_notices_a_script_error(browser, shell):
    with pytest.raises(AssertionError, match="on purpose"), harness.visit(browser, shell) as page:
        page.evaluate("setTimeout(() => { throw Error('on purpose'); })")
        harness.idle(page)
