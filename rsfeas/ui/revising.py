"""Changing the open study's settings, which may make it another study."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import streamlit as st

from rsfeas.study import Study
from rsfeas.ui import refusals, session
from rsfeas.ui.workspace import Workspace
from rsfeas.wording import sentences, text

_PROPOSED, _PLACE = "proposed_study", "way back"
_GUESTS_STAY = (
    "Your guests stay with the earlier study, and their positions go to it. To bring them along, "
    "send the new study's link from Invite others."
)


class _Proposal(NamedTuple):
    workspace: Workspace
    study: Study
    difference: str


class _Earlier(NamedTuple):
    id: str
    name: str
    has_meeting: bool


_earlier = WeakKeyDictionary[Workspace, _Earlier]()


def revise(**changes: Any) -> None:
    """Change the open study's settings, for a page that has already said what that entails.

    If that makes a new question, it becomes a study of its own and the earlier one is left whole.
    """
    if study := _in_place_or_new(changes):
        branch(study, "new question")


def propose(difference: str, **changes: Any) -> None:
    """As `revise`, but a new study waits for `ask`. Its name will end in `difference`."""
    if study := _in_place_or_new(changes):
        st.session_state[_PROPOSED] = _Proposal(session.workspace(), study, difference)


def starts_afresh(study: Study) -> bool:
    """Cheap runs that the user never asked for should not cost a new question its guarantee."""
    is_unasked = bool(study.passes) and all(past.unasked for past in study.passes)
    return is_unasked and study.model.runnable and study.model.cheap


def branch(study: Study, difference: str) -> None:
    """Open a study that was made from the open one, under a name that ends in `difference`."""
    before = session.opened()
    before.workspace.require_idle()
    study.notes = study.notes | {"name": _name(before.workspace, difference)}
    session.open_study(study)
    _earlier[session.workspace()] = _Earlier(
        before.saver.id, before.workspace.name, bool(before.has_meeting)
    )


def ask(workspace: Workspace) -> None:
    """Put the question, if a change has been proposed."""
    proposal: _Proposal | None = st.session_state.get(_PROPOSED)
    if proposal and proposal.workspace is workspace:
        _dialog(proposal)


def way_back(workspace: Workspace) -> None:
    """After `branch`, say where the earlier work went, until that is dismissed."""
    if (earlier := _earlier.get(workspace)) is None:
        return

    @refusals.kept(_PLACE)
    def go_back() -> None:
        session.open_saved(earlier.id)

    def stay() -> None:
        _earlier.pop(workspace, None)

    st.info(
        text.markdown(
            f"This is a new study, “{workspace.name}”. Your earlier work is kept as "
            f"“{earlier.name}”, in the list under Study at the top left."
        )
    )
    if earlier.has_meeting:
        st.warning(_GUESTS_STAY)
    with st.container(horizontal=True):
        st.button("Go back to the earlier study", on_click=go_back)
        st.button("Stay here", on_click=stay)
    refusals.show(_PLACE)


def _in_place_or_new(changes: dict[str, Any]) -> Study | None:
    """Make the changes if they lose none of the study's passes, or else return the new study."""
    workspace = session.workspace()
    workspace.require_idle()
    study = workspace.study
    # Another method deserves a fair start, which costs nothing when the model is cheap.
    if "method" in changes and study.replications and study.model.cheap and study.model.runnable:
        return study.restarted(**changes)
    if len((revised := study.revised(**changes)).passes) != len(study.passes):
        is_afresh = starts_afresh(study) and revised.replications
        return study.restarted(**changes) if is_afresh else revised
    workspace.replace_study(revised)
    return None


def _name(workspace: Workspace, difference: str) -> str:
    return f"{workspace.name} ({difference})"


def _withdraw() -> None:
    st.session_state.pop(_PROPOSED, None)


@st.dialog("Start a new study?", on_dismiss=_withdraw)
def _dialog(proposal: _Proposal) -> None:
    workspace, study, difference = proposal
    made = sentences.count(workspace.study.replications, sentences.REPLICATIONS)
    if not study.replications:
        start = "It starts empty, on fresh random numbers."
    else:
        remedy = "a run on fresh random numbers" if study.model.runnable else "a table of new runs"
        start = (
            "It starts from the same replications. They have been seen, so the guarantee does not "
            f"cover what this change touches until {remedy} confirms it."
        )
    for words in (
        f"This change makes a new study, “{_name(workspace, difference)}”. {start}",
        f"“{workspace.name}” stays in your list as it is, with its {made}.",
    ):
        st.markdown(text.markdown(words))
    if session.opened().has_meeting:
        st.warning(_GUESTS_STAY)
    with st.container(horizontal=True):
        agreed = st.button("Start the new study", type="primary")
        declined = st.button("Cancel")
    if agreed:
        branch(study, difference)
    if agreed or declined:
        _withdraw()
        st.rerun()
