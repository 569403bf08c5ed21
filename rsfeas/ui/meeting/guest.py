"""The page that an invitation opens: one study's answer at the guest's own sliders."""

import streamlit as st

from rsfeas.core.errors import InputError
from rsfeas.review import comparison, notes
from rsfeas.searching.finalists import SCOPE, Finalists
from rsfeas.study import invitations
from rsfeas.study.invitations import Invitation
from rsfeas.study.library import InUse
from rsfeas.ui import drawing, launch, limits, refusals, session, visitors
from rsfeas.ui.room import WITHDRAWN, Answer, Room, Seat
from rsfeas.wording import policies, sentences, text
from rsfeas.wording.assumptions import data_warnings

URL_KEY = "invite"
POLL_SECONDS = 2.0
WAITING_POLL_SECONDS = 0.5
_NAME, _NOTE = "guest:name", "guest:note"


def take_copy(token: str) -> bool:
    """If this link hands out copies, put the visitor's own in the URL in its place."""
    invitation = invitations.find(token)
    if invitation is None or invitation.kind != "copies":
        return False
    session.open_copy(invitations.hand_copy(invitation, session.tab().library))
    del st.query_params[URL_KEY]
    return True


def page() -> None:
    invitation = invitations.find(st.query_params[URL_KEY])
    if invitation is None or invitation.study not in invitation.library:
        st.subheader("This link no longer works.", anchor=False)
        st.markdown(WITHDRAWN)
        if session.entries():
            st.markdown("Any copy that you took is still among [your own studies](./).")
        return
    room, tab = _room(invitation), session.tab()
    # Not the same in any two studies, so a file that is passed on does not link a guest's names.
    mark = visitors.digest(f"{tab.browser} {invitation.study}")
    seat = room.seat(mark, tab.id, invitation)
    if not seat.study.settings.constraints:
        raise InputError("This study has no limits to review just now.")
    room.serve()
    drawn, answer = _state(room, seat, invitation), room.answer(seat.limits)

    st.caption(text.markdown(f"You are a guest in the study “{room.workspace.name}”."))
    left, right = st.columns([2, 3], gap="medium")
    with left:
        st.markdown("##### How much risk would you accept?")
        limits.controls(seat)
        st.caption(
            "These sliders are yours. Nobody sees them until you submit them below, or ask for a "
            "pass."
        )
    with right:
        _answer(room, seat, invitation, answer)
    _position(room, seat, invitation)
    every = WAITING_POLL_SECONDS if room.is_waiting(seat) else POLL_SECONDS
    st.fragment(_watch, run_every=every)(room, seat, invitation.token, drawn)


def _room(invitation: Invitation) -> Room:
    try:
        opened = session.open_studies.attend(
            invitation.library, invitation.study, **launch.options.execution
        )
    except InUse:
        raise InputError("The chair has this study open elsewhere. Try again shortly.") from None
    return opened.room


def _answer(room: Room, seat: Seat, invitation: Invitation, answer: Answer) -> None:
    model, found = seat.study.model, answer.outcome
    with st.container(gap="xsmall"):
        st.subheader(text.markdown(sentences.headline(found.answer, model.noun)), anchor=False)
        if answer.choice:
            st.markdown(text.markdown(answer.choice))
        named = None if found.cheapest is None else model.names[found.cheapest]
        if meaning := policies.meaning(model, named):
            st.caption(text.markdown(meaning))
        if found.is_open:
            _ask(room, seat, invitation, answer)
        refusals.show("pass")
    drawing.show(answer.chart, "map")
    guarantee = found.answer.guarantee
    if not guarantee.covered:
        st.warning(text.markdown(guarantee.words))
    qualifiers = [guarantee.words, sentences.ABOUT_THE_MODEL] if guarantee.covered else []
    if Finalists.of(seat.study):
        qualifiers.append(SCOPE)
    if found.pick and (objective := seat.study.settings.objective):
        qualifiers.append(sentences.close_call_words(found.pick, objective))
    qualifiers += [*found.answer.notes, *data_warnings(model)]
    st.caption(text.markdown(" ".join(qualifiers)))


def _ask(room: Room, seat: Seat, invitation: Invitation, answer: Answer) -> None:
    if room.is_waiting(seat):
        st.info("Your pass is under way, or next in line. The answer will appear here.")
    elif refusal := room.why_no_passes(seat, invitation):
        st.caption(refusal)
    else:
        ask = refusals.kept("pass")(room.ask)
        st.button("Ask for a pass", type="primary", on_click=ask, args=(seat, invitation.token))
        is_known = answer.more and seat.study.replications
        size = f", and this should take about {sentences.roughly(answer.more)}" if is_known else ""
        left = sentences.count(invitation.left, sentences.REPLICATIONS)
        stopped = "Your last pass was stopped early. " if seat.stopped_at == seat.limits else ""
        st.caption(
            f"{stopped}A pass simulates what is undecided. The guests' budget has {left} "
            f"left{size}."
        )


def _position(room: Room, seat: Seat, invitation: Invitation) -> None:
    study, held, state = seat.study, seat.position, st.session_state

    @refusals.kept("position")
    def submit() -> None:
        room.submit(seat, invitation.token, state[_NAME], state[_NOTE])

    state.setdefault(_NAME, held.name if held else "")
    state.setdefault(_NOTE, held.note if held else "")
    with st.form("guest_position", enter_to_submit=False):
        st.markdown("##### Your position")
        left, right = st.columns([2, 3], gap="medium")
        left.text_input("Who you speak for", max_chars=notes.LONGEST_NAME, key=_NAME)
        right.text_area("Why (optional)", height=68, max_chars=notes.LONGEST_NOTE, key=_NOTE)
        st.form_submit_button("Submit these limits", type="primary", on_click=submit)
        refusals.show("position")
        if held:
            words = (
                f"The chair has {held.name}: {sentences.limits_words(study.settings, held.limits)}."
            )
            if held.limits == seat.limits:
                st.success(text.markdown(words))
            else:
                st.info(text.markdown(f"{words} Your sliders differ. Submit again to change it."))
    if decided := notes.decision(study):
        st.markdown(f"**The decision.** {text.markdown(comparison.decision_words(study, decided))}")


def _state(room: Room, seat: Seat, invitation: Invitation | None) -> tuple[object, ...]:
    """What the page shows that others can change."""
    study = seat.study
    terms = invitation and (invitation.allowance, room.why_no_passes(seat, invitation))
    return (
        terms,
        room.is_waiting(seat),
        seat.position,
        study.notes.get(notes.DECISION),
        room.moment,
    )


def _watch(room: Room, seat: Seat, token: str, drawn: tuple[object, ...]) -> None:
    room.serve()
    now = _state(room, seat, invitations.find(token))
    # Redrawing for every guest at each step of a run would slow the run and their sliders.
    if now[:-1] != drawn[:-1] or (now != drawn and not room.workspace.busy):
        st.rerun()
