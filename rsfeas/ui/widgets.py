"""Widgets whose value is kept elsewhere, such as in the study."""

from collections.abc import Callable
from typing import Any

import streamlit as st


def bound(stem: str, value: object, change: Callable[[Any], object]) -> dict[str, Any]:
    """The `key` and `on_change` of a widget that is given `value` as its first value.

    When the value has changed by other means, the key changes and the widget is a new one.
    Pushing a value into the old one is not safe: until it arrives, the browser goes on reporting
    the one before, which then counts as an edit and undoes whatever was done meanwhile.

    stem: The first key.
    change: It is given what the user has made of the value.
    """
    state, versions = st.session_state, f"versions:{stem}"

    def latest() -> str:
        return f"{stem}:{state[versions]}" if versions in state else stem

    if latest() in state and state[latest()] != value:
        state[versions] = state.get(versions, 0) + 1
    key = latest()

    def on_change() -> None:
        if key == latest():  # A widget that has been replaced is reported for a moment longer.
            change(state[key])

    return {"key": key, "on_change": on_change}


def emptied_uploader(stem: str, take: Callable[[Any], object]) -> dict[str, Any]:
    """The `key` and `on_change` of an uploader that is empty again once `take` has had its file."""
    state, uploads = st.session_state, f"uploads:{stem}"
    key = f"{stem}:{state.get(uploads, 0)}"

    def on_change() -> None:
        state[uploads] = state.get(uploads, 0) + 1
        if state[key] is not None:
            take(state[key])

    return {"key": key, "on_change": on_change}
