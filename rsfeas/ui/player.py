"""The player: Python computes a film, and one canvas in the browser plays it.

A Plotly chart remounts whenever its data changes, which is too slow for animation.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from rsfeas.charts.film import Film
from rsfeas.charts.reel import reel
from rsfeas.ui.drawing import choosing

ASSETS = Path(__file__).with_name("assets")


def play(film: Film, key: str = "player", on_choose: Callable[[int], None] | None = None) -> None:
    """Show a film. A click on a grid's cell calls `on_choose` with its index, before the rerun."""
    data = reel(film) | {"key": key, "clickable": on_choose is not None}
    _component()(key=key, data=data, on_chosen_change=choosing(key, on_choose))


@cache
def _component() -> ComponentRenderer:
    def read(*names: str) -> str:
        return "\n".join((ASSETS / name).read_text(encoding="utf-8") for name in names)

    # Inline code cannot import its neighbours, so the scripts are joined into one module.
    scripts = read("pen.js", "plot.js", "panels.js", "player.js")
    return st.components.v2.component(
        "player", html=read("player.html"), css=read("player.css"), js=scripts
    )
