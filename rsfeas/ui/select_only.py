"""A study of fidelities or duels is answered on Select. The pages about limits say so."""

from urllib.parse import urlsplit

import streamlit as st

from rsfeas.core.paths import DASHBOARD
from rsfeas.models.loading import load_model
from rsfeas.ui import samples, session
from rsfeas.ui.model import opening
from rsfeas.ui.workspace import Workspace
from rsfeas.wording import selections, text

PROBLEM, OWN = "select:problem", "own"
"""The key of Select's list of problems, and the open study's entry."""
_SEEN, _SELECT = "select:seen", "pages/select.py"
_WHY_NOT = {
    "explore": "Explore checks systems against limits, and this study has none.",
    "walks": "Walks follows one system against a limit, and this study has none. Select plays the "
    "course of this study.",
    "review": "Review weighs up limits, and this study has none. Its report is on Select.",
    "model": "Its question comes from its file, so there is nothing to compose here.",
}


def guard(workspace: Workspace) -> None:
    """Before the page. A study that has just been opened goes from the home page to Select."""
    if (selection := session.selection_of(workspace)) is None:
        return
    page = _page()
    if page == "model":
        opening.leave_if_asked()
    if st.session_state.get(_SEEN) != workspace.study.identity:
        st.session_state[_SEEN], st.session_state[PROBLEM] = workspace.study.identity, OWN
        if page == "explore":
            st.switch_page(_SELECT)
    if page not in _WHY_NOT:
        return
    what = (
        "a quick and a full model" if selections.objective_of(selection) else "head-to-head duels"
    )
    st.subheader(text.markdown(f"{workspace.name} chooses by {what}."), anchor=False)
    st.markdown(_WHY_NOT[page])
    st.page_link(_SELECT, label=":primary[Go to Select →]")
    st.button(
        "Work on another model",
        help="Opens the inventory sample as a new study. This one stays in your list.",
        on_click=lambda: session.open_study(session.new_study(load_model(samples.USUAL))),
    )
    st.stop()


def _page() -> str:
    """The home page's address ends with no page's name."""
    name = urlsplit(st.context.url or "").path.rpartition("/")[2]
    return name if name.isalpha() and (DASHBOARD / "pages" / f"{name}.py").exists() else "explore"
