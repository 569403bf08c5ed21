"""Which browser tab this is, whether it went Back, and whether one is still connected.

Streamlit has no public way to tell. Should a release move its own, a tab counts as connected for
as long as Streamlit keeps its state, so that a refresh opens a copy and nothing is overwritten.
"""

import secrets
from weakref import WeakValueDictionary

import streamlit as st


class _Mark:
    def __init__(self) -> None:
        self.id = secrets.token_hex(16)


_marks = WeakValueDictionary[str, _Mark]()


def this_tab() -> str:
    try:
        from streamlit.runtime.scriptrunner import get_script_run_ctx

        context = get_script_run_ctx()
        id = context.session_id if context else ""
        _ask_streamlit(id)
    except (ImportError, AttributeError, TypeError):
        mark = st.session_state.setdefault("tab_mark", _Mark())
        _marks[id := mark.id] = mark
    return id


def went_back_or_forward() -> bool:
    """Whether the browser's history, and not a click on the page, caused this redraw."""
    try:
        from streamlit.runtime.scriptrunner import get_script_run_ctx
    except ImportError:
        return False
    return bool(getattr(get_script_run_ctx(), "is_history_navigation", False))


def is_connected(tab: str) -> bool:
    try:
        return tab in _marks or _ask_streamlit(tab)
    except (ImportError, AttributeError, TypeError):
        return False


def _ask_streamlit(tab: str) -> bool:
    from streamlit import runtime

    return runtime.exists() and runtime.get_instance().is_active_session(tab)
