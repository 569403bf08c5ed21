"""The decision that stands, the forms that record and correct it, and the earlier ones."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from rsfeas.review import comparison, notes
from rsfeas.review.comparison import Outcome
from rsfeas.review.notes import Decision
from rsfeas.study import StudyView
from rsfeas.ui import refusals
from rsfeas.ui.review.typed import Draft, unsaved
from rsfeas.ui.workspace import Workspace
from rsfeas.wording import sentences, text

_NEW, _NOTE = "new decision", "decision's note"
_WHY = "What was decided, and why"
_MOST_IN_VIEW = 2


def section(workspace: Workspace, here: Outcome) -> None:
    study, under_way = workspace.study, unsaved(workspace)
    record, decided = notes.decisions(study), notes.decision(study)
    with st.container(gap="xsmall"):
        refusals.show("decision")
        if record:
            _tell(study, record[0])
        if decided and under_way.decision is None:
            with st.container(horizontal=True):
                st.button("Edit the note", on_click=_open, args=(workspace, _NOTE))
                st.button("Record another decision", on_click=_open, args=(workspace, _NEW))
                st.button("Withdraw it", on_click=_change, args=(workspace, notes.withdrawn))
        elif record and not decided:
            st.button("Undo the withdrawal", on_click=_change, args=(workspace, notes.reinstated))
    with st.container():
        if decided and under_way.decision == _NOTE:
            _note_form(workspace, decided)
        elif not decided or under_way.decision == _NEW:
            _new_form(workspace, here, is_replacing=decided is not None)
    if earlier := record[1:]:
        title = f"Earlier decisions ({len(earlier):,})"
        with st.expander(title, expanded=len(earlier) <= _MOST_IN_VIEW):
            for one in earlier:
                _tell(study, one)


def _tell(study: StudyView, decided: Decision) -> None:
    st.markdown(text.markdown(comparison.decision_words(study, decided)))
    if decided.note:
        st.text(decided.note)


def _open(workspace: Workspace, form: str) -> None:
    unsaved(workspace).decision = form


@refusals.kept("decision")
def _change(workspace: Workspace, changed: Callable[[StudyView], Any]) -> None:
    workspace.change_note(notes.DECISION, lambda: changed(workspace.study))


def _note_form(workspace: Workspace, decided: Decision) -> None:
    draft = unsaved(workspace).draft(_NOTE)
    with st.container(border=True):
        _note_box(draft, decided.note)
        st.caption(f"The {text.markdown(workspace.study.model.noun[0])} and the limits stay.")
        _buttons(
            workspace,
            draft,
            "Save the note",
            lambda: notes.with_decision_note(workspace.study, draft.shown("note")),
            can_cancel=True,
        )


def _new_form(workspace: Workspace, here: Outcome, is_replacing: bool) -> None:
    study, draft, limits = workspace.study, unsaved(workspace).draft(_NEW), here.position.limits
    cleared = [str(system) for system in here.answer.feasible]
    pick = here.certified_pick
    # A choice that is no longer cleared gives way to none, and never silently to the pick.
    chosen = draft.typed.get("system", pick)
    with st.container(border=True):
        left, right = st.columns([1, 2])
        left.selectbox(
            text.markdown(f"The {study.model.noun[0]}, from those cleared at your limits"),
            cleared,
            cleared.index(chosen) if chosen in cleared else None,
            placeholder="None chosen",
            **draft.bound("system", (pick, hash(tuple(cleared)))),
        )
        with right:
            _note_box(draft, "")
        kept = " The present decision stays in the record." if is_replacing else ""
        terms = sentences.limits_words(study.settings, limits)
        st.caption(text.markdown(f"It is recorded with {terms}.{kept}"))
        _buttons(
            workspace,
            draft,
            "Replace the decision" if is_replacing else "Record the decision",
            lambda: notes.decision_note(study, draft.shown("system"), limits, draft.shown("note")),
            can_cancel=is_replacing,
        )


def _note_box(draft: Draft, start: str) -> None:
    draft.box(st.text_area, _WHY, "note", start, height=68, max_chars=notes.LONGEST_NOTE)


def _buttons(
    workspace: Workspace, draft: Draft, label: str, noted: Callable[[], Any], *, can_cancel: bool
) -> None:
    finish = partial(unsaved(workspace).finish, draft)

    @refusals.kept("decision form")
    def save() -> None:
        finish(lambda: workspace.change_note(notes.DECISION, noted))

    with st.container():
        refusals.show("decision form")
    with st.container(horizontal=True):
        st.button(label, type="primary" if can_cancel else "secondary", on_click=save)
        if can_cancel:
            st.button("Cancel", "cancel_decision", on_click=finish)
