"""A button that hands the user a file."""

import io
from collections.abc import Callable
from typing import IO

import streamlit as st

_MEDIA_TYPES = {
    "csv": "text/csv",
    "html": "text/html",
    "rsfeas": "application/octet-stream",
    "rsplan": "application/octet-stream",
    "toml": "application/toml",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


def button(label: str, name: str, data: str | Callable[[], bytes], key: str | None = None) -> None:
    """A function is called only on a click, which does not redraw the page."""
    media_type = _MEDIA_TYPES[name.rpartition(".")[2]]
    st.download_button(label, data, name, media_type, key=key, on_click="ignore")


def saved(save: Callable[[IO[bytes]], None]) -> bytes:
    """The file that `save` writes."""
    file = io.BytesIO()
    save(file)
    return file.getvalue()
