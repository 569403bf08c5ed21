"""Review opens answered: what it shows is settled with no click, where that is quick."""

import threading
from functools import partial

import streamlit as st

from rsfeas.criteria import percent
from rsfeas.planning.recommendation import steady_estimates
from rsfeas.review import notes
from rsfeas.review.agenda import Agenda, first_stage, settle_agenda
from rsfeas.review.comparison import Outcome
from rsfeas.review.price import Price, with_pair_held
from rsfeas.sampling.sampler import Interrupt
from rsfeas.ui import progress, settling, widgets
from rsfeas.ui.jobs import QUICK_SECONDS
from rsfeas.ui.workspace import SETTLE_UNASKED, Workspace
from rsfeas.wording import sentences, text

_LABEL, _SWITCH, _LOOKED = "Settling in the background", "review_background", "review_looked"


def is_on(workspace: Workspace) -> bool:
    """Whether anything at all may be settled unasked."""
    study, limits = workspace.study, workspace.limits_in_force
    if study.notes.get(SETTLE_UNASKED) is False or not workspace.is_quick(0):
        return False
    has_failed = bool(study.passes) and study.passes[-1].ending == "failed"
    picking = study.settings.objective is not None
    return not has_failed and study.guarantee(limits, picking=picking).covered


def switch(workspace: Workspace) -> None:
    """Beside it stands what has been spent unasked, or by guests."""
    study = workspace.study
    spent = sum(past.new for past in study.passes_so_far() if past.unasked)
    if not (spent or workspace.is_quick(0)):
        return

    def flip(is_wanted: bool) -> None:
        workspace.note(SETTLE_UNASKED, is_wanted)
        workspace.give_way()

    is_wanted = study.notes.get(SETTLE_UNASKED) is not False
    with st.container(horizontal=True, vertical_alignment="center"):
        st.toggle(
            settling.LABEL,
            is_wanted,
            help="Only what should take under about 2 seconds, and only within the first quarter "
            "of the budget. The same guarantee covers it. Explore has the same switch.",
            **widgets.bound(_SWITCH, is_wanted, flip),
        )
        if spent:
            share = spent / study.budget
            part = "under 1%" if share < 0.01 else percent(round(share, 2))
            made = sentences.count(spent, sentences.REPLICATIONS)
            st.caption(f"{made} were run in the background: {part} of the budget.", width="stretch")


def tell_of_change(workspace: Workspace, here: Outcome) -> None:
    """More replications can put a near tie in front, or clear a system that was turned down."""
    limits, before = workspace.before_unasked
    if before is None or limits != here.position.limits or here.pick is None or here.pick.narrow:
        return
    if not here.certified:
        words = f"More replications, run in the background, reopened the choice of {before}."
    elif here.pick.best != before:
        words = (
            f"More replications, run in the background, changed the choice from {before} to "
            f"{here.pick.best}."
        )
        if before in here.answer.feasible:
            words += " The earlier one is still cleared."
    else:
        return
    st.info(text.markdown(words))


def start_if_due(workspace: Workspace, agenda: Agenda, price: Price) -> None:
    """Call it last, so that the page is on screen before the job competes with it."""
    study = workspace.study
    if not (workspace.can_run and is_on(workspace)):
        return
    question = repr((agenda, price.name, price.loose, price.tight, notes.questions(study)))
    looked = question, study.identity, study.replications, study.budget
    if workspace.was_tried(question) or st.session_state.get(_LOOKED) == looked:
        return
    if first := first_stage(study, agenda, workspace.is_quick):
        _start(workspace, agenda, question, first.more, price.is_answered)
    else:
        st.session_state[_LOOKED] = looked


def _start(
    workspace: Workspace, agenda: Agenda, question: str, more: int, shows_price: bool
) -> None:
    study, limits = workspace.study, agenda.limits
    held, is_priced = partial(with_pair_held, study, limits), threading.Event()

    def work(interrupt: Interrupt) -> None:
        workspace.remember_pick(limits)
        settle_agenda(
            study,
            agenda,
            workspace.is_quick,
            interrupt,
            before_price=lambda: workspace.change_note(notes.PRICE, held),
            after_price=is_priced.set,
        )
        if not interrupt():
            steady_estimates(study, limits, interrupt)

    def show_price() -> None:
        """The rest of the map may take seconds more."""
        if is_priced.is_set() and not shows_price:
            if workspace.before_unasked[0] != limits:  # Or a change so far would go untold.
                workspace.remember_pick(limits)
            st.rerun()

    if workspace.start_once(question, _LABEL, work, more):
        assert workspace.job is not None
        workspace.job.wait(QUICK_SECONDS)
        progress.watch(workspace.job, show_price)
