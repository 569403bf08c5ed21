"""From a slider to the redrawn map, in Chromium.

The time runs from a key press on the slider until the map is repainted with other verdicts. An
empty page has one such slider and one such map, and nothing else. Plotly is Streamlit's usual
way to draw one; Explore draws its own, so that floor is given too. The pages take turns, so
that a machine whose speed drifts slows them alike.
"""

import statistics
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page

from benchmarks.sliding import redraw_seconds
from benchmarks.tools import scaled, table
from tests.browser import harness

EMPTY_WITH_OWN_MAP = """
import streamlit as st
from rsfeas import Study
from rsfeas.charts.verdict_map import verdict_map
from rsfeas.ui import drawing

if "study" not in st.session_state:
    st.session_state.study = Study.from_file("inventory77")
    st.session_state.study.screen({"overrun": 0.05, "stockout": 0.05})
study, limit = st.session_state.study, st.select_slider("Limit", [0.04, 0.05, 0.06], value=0.05)
answer = study.known_at({"overrun": 0.05, "stockout": limit})
drawing.show(verdict_map(study.model, answer), "map")
"""
EMPTY_WITH_PLOTLY = """
import plotly.graph_objects as go
import streamlit as st

cut = st.select_slider("Limit", range(35), value=14)
figure = go.Figure()
for symbol, points in (("circle", range(cut)), ("x", range(cut, 77))):
    x, y = [point // 7 for point in points], [point % 7 for point in points]
    figure.add_scatter(x=x, y=y, mode="markers", marker={"symbol": symbol, "size": 16})
st.plotly_chart(figure, key="map", on_select="rerun", config={"displayModeBar": False})
"""


@contextmanager
def empty_page(browser: Browser, code: str) -> Iterator[Page]:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "empty.py")
        script.write_text(code, encoding="utf-8")
        with (
            harness.serve(harness.streamlit_command(script)) as server,
            harness.visit(browser, server.url) as page,
        ):
            yield page


def in_turns(pages: list[Page], rounds: int) -> list[float]:
    """Each page's median seconds to redraw."""
    times = [[redraw_seconds(page, 2) for page in pages] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def measure(effort: float) -> str:
    rows = []
    with (
        harness.chromium() as browser,
        empty_page(browser, EMPTY_WITH_OWN_MAP) as own_map,
        empty_page(browser, EMPTY_WITH_PLOTLY) as plotly,
        harness.serve() as server,
        harness.visit(browser, server.url) as page,
    ):
        for state, button, sign in (
            ("after one pass", "Run pass", "cleared at"),
            ("with the pick following", "Find the cheapest", "Choose s="),
        ):
            page.get_by_role("button", name=button).click()
            page.get_by_text(sign).first.wait_for()
            harness.idle(page, 2)
            ours, *floors = in_turns([page, own_map, plotly], scaled(7, effort))
            beside = [f"{1000 * floor:.0f} ms ({ours / floor:.2f}×)" for floor in floors]
            rows.append([f"Inventory-77, {state}", f"{1000 * ours:.0f} ms", *beside])
    return table(["Explore", "rsfeas", "Empty page, own map", "Empty page, Plotly"], rows)
