"""Shows SVG drawings and plays films, which Plotly would remount at every change of their data."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from rsfeas.charts.film import Film
from rsfeas.charts.film_data import film_data

OnChoose = Callable[[int], None] | None
"""Called with the index of the system that was clicked, before the rerun."""

# Inline code cannot import its neighbours, so a component's scripts are joined into one module.
_SCRIPTS = {"drawing": ["drawing"], "player": ["painter", "labels", "plot", "panels", "player"]}


def show(markup: str, key: str, on_choose: OnChoose = None, *, secondary: bool = False) -> None:
    """A secondary drawing is redrawn a few frames later, so that it cannot hold up the main one."""
    _mount("drawing", {"markup": markup, "secondary": secondary}, key, on_choose)


def show_cells(markup: str, key: str, on_drag: Callable[[int, int], None]) -> None:
    """`on_drag` is given the cells at a drag's two ends. For a click, they are the same."""
    _mount("drawing", {"markup": markup, "cells": True}, key, lambda ends: on_drag(*ends))


def play(film: Film, key: str = "player", on_choose: OnChoose = None) -> None:
    _mount("player", film_data(film) | {"key": key}, key, on_choose)


def _mount(
    name: str, data: dict[str, Any], key: str, on_choose: Callable[[Any], None] | None
) -> None:
    def chosen() -> None:
        choice = st.session_state[key].get("chosen")
        if on_choose and choice is not None:
            on_choose(choice)

    data["clickable"] = on_choose is not None
    _component(name)(key=key, data=data, on_chosen_change=chosen)


@cache
def _component(name: str) -> ComponentRenderer:
    def read(file: str) -> str:
        return (Path(__file__).with_name("assets") / file).read_text(encoding="utf-8")

    js = "\n".join(read(f"{script}.js") for script in _SCRIPTS[name])
    html, css = read(f"{name}.html"), read(f"{name}.css")
    return st.components.v2.component(name, html=html, css=css, js=js)
