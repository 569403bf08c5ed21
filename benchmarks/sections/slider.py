"""From a slider to the redrawn map, in Chromium.

The time runs from a key press on the slider until the map is repainted with other verdicts. The
empty page has one such slider and one such chart, and nothing else.
"""

import tempfile
from pathlib import Path

from benchmarks.sliding import redraw_seconds
from benchmarks.tools import scaled, table, target_text
from tests.browser import harness

ORDER = 71

EMPTY_PAGE = """
import plotly.graph_objects as go
import streamlit as st

cut = st.select_slider("Limit", range(35), value=14)
figure = go.Figure()
for symbol, points in (("circle", range(cut)), ("x", range(cut, 77))):
    x, y = [point // 7 for point in points], [point % 7 for point in points]
    figure.add_scatter(x=x, y=y, mode="markers", marker={"symbol": symbol, "size": 16})
st.plotly_chart(figure, key="map", on_select="rerun", config={"displayModeBar": False})
"""


def measure(effort):
    repeats = scaled(10, effort)
    with harness.chromium() as browser, tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "empty.py")
        script.write_text(EMPTY_PAGE, encoding="utf-8")
        with (
            harness.serve(harness.streamlit_command(script)) as server,
            harness.visit(browser, server.url) as page,
        ):
            empty = redraw_seconds(page, repeats)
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
            f"{1000 * empty:.0f} ms",
            f"{1000 * ours:.0f} ms",
            f"{ours / empty:.2f}×",
            target_text("1.5×", ours <= 1.5 * empty),
        ]
        for state, ours in times.items()
    ]
    return table(["Explore", "Empty page", "rsfeas", "Ratio", "Target"], rows)
