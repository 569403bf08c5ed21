"""From a slider to the redrawn map, in Chromium.

The time runs from a key press on the slider until the map is repainted with other verdicts. An
empty page has one such slider and one such map, and nothing else. Plotly is Streamlit's usual
way to draw one; Explore draws its own, so that floor is given too.
"""

import tempfile
from pathlib import Path

from playwright.sync_api import Browser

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


def on_empty_page(browser: Browser, code: str, repeats: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "empty.py")
        script.write_text(code, encoding="utf-8")
        with (
            harness.serve(harness.streamlit_command(script)) as server,
            harness.visit(browser, server.url) as page,
        ):
            return redraw_seconds(page, repeats)


def measure(effort: float) -> str:
    repeats = scaled(10, effort)
    with harness.chromium() as browser:
        empty = on_empty_page(browser, EMPTY_WITH_PLOTLY, repeats)
        own = on_empty_page(browser, EMPTY_WITH_OWN_MAP, repeats)
        with harness.serve() as server, harness.visit(browser, server.url) as page:
            times = {}
            for state, button, sign in (
                ("after one pass", "Run pass", "cleared at"),
                ("with the pick following", "Find the cheapest", "Choose s="),
            ):
                page.get_by_role("button", name=button).click()
                page.get_by_text(sign).first.wait_for()
                harness.idle(page, 2)
                times[state] = redraw_seconds(page, repeats)
    rows = [
        [
            f"Inventory-77, {state}",
            f"{1000 * ours:.0f} ms",
            f"{1000 * own:.0f} ms ({ours / own:.2f}×)",
            f"{1000 * empty:.0f} ms ({ours / empty:.2f}×)",
        ]
        for state, ours in times.items()
    ]
    return table(["Explore", "rsfeas", "Empty page, own map", "Empty page, Plotly"], rows)
