"""Named positions side by side, and the form that adds or edits one."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from rsfeas.core.currency import heading
from rsfeas.review import comparison, notes
from rsfeas.review.comparison import Outcome
from rsfeas.review.notes import Position
from rsfeas.review.settling import settle_questions
from rsfeas.study import StudyView
from rsfeas.ui import refusals
from rsfeas.ui.review import tradeoff
from rsfeas.ui.review.typed import POSITION, Draft, unsaved
from rsfeas.ui.workspace import Workspace
from rsfeas.wording import sentences, text
from rsfeas.wording.text import capital

_CHOSEN = "chosen_position"
_NEW = ""
"""Stands for a position that has no name yet."""
_MOST_COLUMNS = 4
"""More positions than this take a row each, and share one set of buttons."""
_MOST_ROWS_IN_VIEW, _SCROLLED_HEIGHT = 12, 520


def section(workspace: Workspace) -> None:
    study, under_way = workspace.study, unsaved(workspace)
    held, outcomes = notes.positions(study), comparison.compare(study)
    # One container, so that a guest's new position does not move a form that is being typed in.
    with st.container():
        if outcomes:
            _side_by_side(workspace, outcomes)
        else:
            st.caption("Name the limits that each party wants, and see what satisfies them all.")
        if len(held) > _MOST_COLUMNS:
            _one_of_many(workspace, held)
        else:
            for position in held:
                with _row():
                    st.markdown(f"**{text.markdown(position.label)}**", width=220)
                    _buttons(workspace, position)
        _undo(workspace)
    if under_way.position is not None:
        _form(workspace, under_way.position)
    elif len(held) < notes.MOST_POSITIONS:
        st.button("Add a position", on_click=_edit, args=(workspace, _NEW))
    else:
        st.caption(f"A study holds at most {notes.MOST_POSITIONS} positions.")


def _row() -> DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="center", gap="xsmall")


def _side_by_side(workspace: Workspace, outcomes: list[Outcome]) -> None:
    study = workspace.study
    ground = text.markdown(comparison.common_ground(study, outcomes))
    st.markdown(f"**{ground}** {text.markdown(comparison.common_choice(study, outcomes))}")
    if len(outcomes) > 1:
        st.caption(text.markdown(comparison.strictest_words(study, outcomes)))
    if len(outcomes) > _MOST_COLUMNS + 1:
        heading, *rows = comparison.short_rows(study, outcomes)
    else:
        heading = [" ", *(one.position.label for one in outcomes)]
        rows = comparison.rows(study, outcomes)
    names = text.distinct([text.markdown(name) for name in heading])
    scrolls = len(outcomes) > _MOST_ROWS_IN_VIEW
    st.table(
        pd.DataFrame(rows, columns=names).map(text.markdown),
        hide_index=True,
        height=_SCROLLED_HEIGHT if scrolls else "content",
    )
    questions = notes.questions(study)
    more = [study.forecast(one.position.limits) for one in outcomes if one.answer.undecided]
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(outcomes) > 1:
            together = outcomes[-1].position.limits
            st.button("Apply all together", on_click=workspace.apply_limits, args=(together,))
        tradeoff.settle_button(
            workspace,
            "Settle the positions",
            lambda stop: settle_questions(study, questions, picks_only=False, interrupt=stop),
            is_open=any(one.is_open for one in outcomes),
            more=np.max(more, axis=0) if more else None,
        )


def _one_of_many(workspace: Workspace, held: list[Position]) -> None:
    named = {position.name: position for position in held}
    with _row():
        name = st.selectbox(
            "Position",
            named,
            format_func=lambda name: named[name].label,
            key=_CHOSEN,
            label_visibility="collapsed",
            width=260,
        )
        _buttons(workspace, named[name])
    if written := [(one.label, one.note) for one in held if one.note]:
        with st.expander(f"Their notes ({len(written):,})"):
            st.table(pd.DataFrame(written).map(text.markdown), hide_index=True, hide_header=True)


def _buttons(workspace: Workspace, position: Position) -> None:
    name = position.name
    st.button(
        "Apply",
        f"apply:{name}",
        help="Show the page at this position's limits",
        on_click=workspace.apply_limits,
        args=(position.limits,),
        disabled=not position.limits,
    )
    st.button("Edit", f"edit:{name}", on_click=_edit, args=(workspace, name))
    st.button("Remove", f"remove:{name}", on_click=_remove, args=(workspace, name))
    if not position.limits:
        st.caption("None of its limits fits the constraints now.", width="stretch")


def _edit(workspace: Workspace, name: str) -> None:
    unsaved(workspace).position = name


def _remove(workspace: Workspace, name: str) -> None:
    def without() -> list[Any]:
        if noted := notes.as_noted(workspace.study, name):
            unsaved(workspace).removed.append(noted)
        return notes.without_position(workspace.study, name)

    workspace.change_note(notes.POSITIONS, without)


def _undo(workspace: Workspace) -> None:
    """The latest removal. Undoing it brings up the one before."""
    removed = unsaved(workspace).removed

    @refusals.kept("removed")
    def restore() -> None:
        if removed:
            workspace.change_note(
                notes.POSITIONS, lambda: notes.with_restored(workspace.study, *removed[-1])
            )
            removed.pop()

    if removed:
        with _row():
            name = text.markdown(removed[-1][1]["name"])
            st.markdown(f"The position **{name}** was removed.", width="content")
            st.button("Undo", on_click=restore)
    refusals.show("removed")


def _form(workspace: Workspace, edited: str) -> None:
    study, draft = workspace.study, unsaved(workspace).draft(POSITION, edited)
    held = next((one for one in notes.positions(study) if one.name == edited), None)
    # A new position's boxes follow the sliders, until they are typed in.
    position = held or Position(edited, workspace.limits_in_force)
    finish = partial(unsaved(workspace).finish, draft)

    def changed() -> list[Any]:
        typed = Position(draft.shown("name"), _read(study, draft), draft.shown("note"))
        return notes.with_position(study, typed, edited)

    @refusals.kept(POSITION)
    def save() -> None:
        finish(lambda: workspace.change_note(notes.POSITIONS, changed))

    with st.container(border=True, key="position_form"):
        draft.box(
            st.text_input,
            "Name",
            "name",
            position.name,
            max_chars=notes.LONGEST_NAME,
            placeholder="Finance",
            live="1s",
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            for key, constraint in study.settings.constraints.items():
                limit = position.limits.get(key)
                unit = "%" if constraint.in_percent else constraint.currency
                draft.box(
                    st.text_input,
                    text.markdown(heading(f"{capital(constraint.words)}, {constraint.side}", unit)),
                    f"limit:{key}",
                    "" if limit is None else constraint.format(limit, 12).replace(",", ""),
                    placeholder="no limit",
                    width=380,
                    live="1s",
                )
        draft.box(
            st.text_area, "Note", "note", position.note, height=68, max_chars=notes.LONGEST_NOTE
        )
        with st.container():
            if position.guest:
                st.caption(
                    "The guest who submitted this can read it, note and all, and replace it."
                )
            refusals.show(POSITION)
        with st.container(horizontal=True):
            st.button("Save position", type="primary", on_click=save)
            st.button("Cancel", "cancel_position", on_click=finish)


def _read(study: StudyView, draft: Draft) -> dict[str, float]:
    return {
        name: sentences.read_threshold(name, constraint, typed, in_percent=True)
        for name, constraint in study.settings.constraints.items()
        if (typed := draft.shown(f"limit:{name}").strip())
    }
