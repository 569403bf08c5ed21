"""The player and the first screen, in Chromium.

Headless Chromium draws in software at 1280 × 720, and shows at most 60 frames a second. A frame
counts when it moves the clock, and is blank when the canvas is empty or gone. Start-up runs from
launching the server until the first chart is on screen, with nothing compiled beforehand. The
empty page is one Plotly chart under the same Streamlit.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.tools import require, scaled, table
from tests.browser import frames, harness

FILMS = {
    "growing": "A film that grows twice a second",
    "long": "Three walks of a million steps",
    "many": "200 walks",
    "wide": "An overview of 5,000 systems",
}
EMPTY_PAGE = """
import plotly.graph_objects as go
import streamlit as st

st.plotly_chart(go.Figure(go.Scatter(x=list(range(77)), y=list(range(77)), mode="markers")))
"""
DASHBOARD = [sys.executable, "-c", "from rsfeas.cli import main; main()"]
DASHBOARD += ["--port", "{port}", "--no-browser"]


def measure(effort: float) -> str:
    with harness.chromium() as browser:
        return (
            f"{smoothness(browser, max(1, 3 * effort))}\n\n{start_up(browser, scaled(5, effort))}"
        )


def smoothness(browser: Any, seconds: float) -> str:
    def row(name: str, page: Any) -> list[object]:
        # Late in a film there is most to draw.
        page.get_by_label("Speed").select_option("0.25")
        page.get_by_label("Position").fill("800")
        page.get_by_role("button", name="Play", exact=True).click()
        seen = frames.watch(page.get_by_test_id("player"), seconds)
        require(not seen.blank, f"{name}: no blank frame")
        return [name, f"{seen.per_second:.0f}", f"{seen.blank} of {seen.inspected}"]

    rows = []
    with harness.serve() as server:
        for name, scale in (
            ("Walks on Inventory-77", 1),
            ("The same at twice the pixel density", 2),
        ):
            with harness.visit(browser, server.url, scale=scale) as page:
                page.get_by_role("button", name="Run pass").click()
                page.get_by_role("heading", name="cleared at").wait_for()
                harness.go_to(page, "Walks")
                page.get_by_role("button", name="Stop").wait_for(state="detached")
                harness.idle(page)
                rows.append(row(name, page))
    script = harness.ROOT / "tests" / "browser" / "player_app.py"
    with harness.serve(harness.streamlit_command(script)) as server:
        for film, name in FILMS.items():
            with harness.visit(browser, f"{server.url}?film={film}") as page:
                rows.append(row(name, page))
    return table(["Film", "Frames a second", "Blank frames"], rows)


def start_up(browser: Any, repeats: int) -> str:
    def first_chart(command: list[str]) -> float:
        with (
            tempfile.TemporaryDirectory() as cache,
            harness.as_owner(browser.new_context()) as context,
        ):
            page, started = context.new_page(), time.perf_counter()
            with harness.serve(command, env={"NUMBA_CACHE_DIR": cache}) as server:
                page.goto(server.url)
                page.locator(".js-plotly-plot .point, [data-system]").first.wait_for(
                    state="attached"
                )
                return time.perf_counter() - started

    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "empty.py")
        script.write_text(EMPTY_PAGE, encoding="utf-8")
        commands = harness.streamlit_command(script), DASHBOARD
        times = [[first_chart(command) for command in commands] for _ in range(repeats)]
    empty, ours = map(statistics.median, zip(*times, strict=True))
    return table(
        ["Start-up", "Empty page", "rsfeas", "Ratio"],
        [[f"Median of {repeats}", f"{empty:.2f} s", f"{ours:.2f} s", f"{ours / empty:.2f}×"]],
    )
