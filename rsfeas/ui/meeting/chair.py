"""The Invite control: a study's links, and word of what its guests do."""

import io
from functools import lru_cache

import streamlit as st

from rsfeas.core.errors import InputError, require_readable
from rsfeas.core.typed_numbers import number_text
from rsfeas.study import invitations
from rsfeas.study.invitations import Invitation, Kind
from rsfeas.study.runner import MOST_BUDGET
from rsfeas.ui import launch, number_boxes, refusals, tabs
from rsfeas.ui.meeting.guest import URL_KEY
from rsfeas.ui.open_studies import Opened
from rsfeas.wording import sentences, text

POLL_SECONDS = 1.0
_SHARE_OF_BUDGET = 10
"""At first, guests of a compiled model may use one part in this many of the study's budget."""
_REDRAWN_FOR_GUESTS = ("Explore", "Review")
_PANEL, _SEEN = "invite", "invite:seen"
_ABOUT = {
    "meeting": "Guests move their own sliders over this study's evidence, and submit positions. "
    "They cannot change the model or the decision, or see your other studies.",
    "copies": "Each person gets a copy of their own to work on: the whole study as it is now, "
    "with its model, notes and decision.",
}


def control(opened: Opened, page: str) -> None:
    if opened.has_meeting is None:
        opened.has_meeting = opened.saver.on_disk and "meeting" in _links(opened)
    with st.sidebar.container(gap=None):
        panel = st.popover("Invite others", width="stretch", key=_PANEL, on_change="rerun")
        if opened.has_meeting:
            _tell(opened)
            _watch(opened, opened.workspace.study.passes[-1:], page in _REDRAWN_FOR_GUESTS)
    if panel.open:
        with panel, st.container(width=430, gap="small"):
            if not launch.is_shared():
                st.warning(
                    "Only this computer can open a link just now. For others, start rsfeas with "
                    "`--host 0.0.0.0`, or behind a proxy with `--public-url`."
                )
            links = _links(opened)
            meeting, copies = st.tabs(["To a meeting", "To a copy each"])
            with meeting:
                _meeting(opened, links.get("meeting"))
            with copies:
                _copies(opened, links.get("copies"))
            refusals.show(_PANEL)


def _links(opened: Opened) -> dict[Kind, Invitation]:
    return invitations.to_study(opened.saver.library, opened.saver.id)


@st.fragment(run_every=POLL_SECONDS)
def _watch(opened: Opened, drawn_passes: object, redraws: bool) -> None:
    """Other pages hold films and forms, which a redraw would disturb."""
    room, workspace = opened.room, opened.workspace
    room.serve()
    has_news = st.session_state[_SEEN] != (opened.saver.id, room.changes)
    has_ended = not workspace.busy and workspace.study.passes[-1:] != drawn_passes
    if redraws and (has_news or has_ended):
        st.rerun()
    _tell(opened)
    guests = sentences.count(room.present(tabs.is_connected), ("guest", "guests"))
    st.caption(f"Meeting: {guests} here")


def _tell(opened: Opened) -> None:
    id, changes = opened.saver.id, opened.room.changes
    told_of, seen = st.session_state.get(_SEEN, (id, changes))
    st.session_state[_SEEN] = id, changes
    for words in opened.room.news_after(seen) if told_of == id else ():
        st.toast(text.markdown(words))


def _meeting(opened: Opened, invitation: Invitation | None) -> None:
    study = opened.workspace.study
    if invitation is None:
        st.markdown(_ABOUT["meeting"])
        if study.settings.constraints:
            st.button("Make the meeting's link", type="primary", on_click=_invite, args=(opened,))
        else:
            st.caption("This study has no limits to review yet.")
        return
    _link(opened, invitation, "Guests lose sight of the study. Their positions stay.")
    if study.model.runnable:
        number_boxes.setting(
            "Budget for guests' passes, in replications",
            number_text(invitation.allowance),
            lambda typed: _allow(invitation, typed),
            key="invite:allowance",
            help="For all guests together. With 0, only you can simulate.",
        )
        st.caption(f"Guests have used {invitation.spent:,}.")


def _copies(opened: Opened, invitation: Invitation | None) -> None:
    if invitation is None:
        st.markdown(_ABOUT["copies"])
        st.button("Make the link to copies", type="primary", on_click=_hand_out, args=(opened,))
        return
    _link(opened, invitation, "Copies that were taken stay with those who took them.")
    st.caption("It hands out the study as it was when you made or last updated the link.")
    st.button("Update it to the study as it is now", on_click=_update, args=(opened, invitation))


def _link(opened: Opened, invitation: Invitation, if_withdrawn: str) -> None:
    link = f"{launch.address_for_others()}/?{URL_KEY}={invitation.token}"
    with st.container(horizontal=True, wrap=False, key=f"link_{invitation.kind}"):
        st.image(_qr_code(link), width=190)
        with st.container(gap="xsmall"):
            st.code(link, language=None, wrap_lines=True)
            st.caption("Anyone who has this link or code can use it.")
            st.button(
                "Withdraw the link",
                f"invite:withdraw:{invitation.kind}",
                on_click=_withdraw,
                args=(opened, invitation),
            )
            st.caption(if_withdrawn)


@lru_cache(maxsize=8)
def _qr_code(link: str) -> bytes:
    import segno

    file = io.BytesIO()
    segno.make_qr(link, error="m").save(file, kind="png", scale=20)
    return file.getvalue()


def _saved(opened: Opened) -> None:
    """A link outlives the server, so its study must."""
    opened.saver.keep()
    if not opened.saver.on_disk:
        raise InputError(f"A link needs a saved study. {opened.saver.failure}")


@refusals.kept(_PANEL)
def _invite(opened: Opened) -> None:
    _saved(opened)
    workspace, saver = opened.workspace, opened.saver
    # A replication of a user's own model may take minutes, so there the chair must decide.
    allowance = workspace.study.budget // _SHARE_OF_BUDGET if workspace.study.model.cheap else 0
    if "meeting" not in _links(opened):
        terms = {"limits": workspace.limits, "allowance": allowance}
        invitations.create("meeting", saver.library, saver.id, **terms)
    opened.has_meeting = True


@refusals.kept(_PANEL)
def _hand_out(opened: Opened) -> None:
    _saved(opened)
    if "copies" not in _links(opened):
        made = invitations.create("copies", opened.saver.library, opened.saver.id)
        invitations.prepare(made.token, opened.workspace.study)


@refusals.kept(_PANEL)
def _update(opened: Opened, invitation: Invitation) -> None:
    invitations.prepare(invitation.token, opened.workspace.study)
    st.toast("Whoever opens the link now gets a copy of the study as it is.")


def _allow(invitation: Invitation, typed: str) -> None:
    allowance = number_boxes.read("Budget", typed, whole=True, least=0, most=MOST_BUDGET)
    require_readable(allowance)
    invitations.change(invitation.token, allowance=allowance)


@refusals.kept(_PANEL)
def _withdraw(opened: Opened, invitation: Invitation) -> None:
    invitations.withdraw(invitation.token)
    if invitation.kind == "meeting":
        opened.has_meeting = False
        opened.room.clear()
