"""What if the assumptions are wrong: the chosen policy in other worlds, and its breaking points."""

import time
from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

import pandas as pd
import streamlit as st

from rsfeas.charts.what_if import breaking_chart
from rsfeas.core.compiling import own_waits
from rsfeas.review import what_if_notes
from rsfeas.review.comparison import Outcome
from rsfeas.review.what_if import is_quick, question_of, what_if, why_no_what_if
from rsfeas.review.what_if_notes import Subject
from rsfeas.review.what_if_result import WhatIf
from rsfeas.sampling.sampler import Interrupt
from rsfeas.ui import drawing, progress
from rsfeas.ui.jobs import Job, JobHolder
from rsfeas.ui.review import what_if_amounts
from rsfeas.ui.workspace import SETTLE_UNASKED, Workspace
from rsfeas.wording import text

_STILL_SECONDS = 0.6
"""An unasked run waits until the sliders have been left alone for so long."""
_UNASKED_SECONDS = 5.0
"""Of processor time. A model that takes longer is run by the button from then on."""
_COLOURS = {"●": "blue", "✕": "orange", "◇": "gray"}


@dataclass
class _Runs(JobHolder):
    """Apart from the workspace's own job, which it must never hold up."""

    too_slow: str = ""
    """The question that an unasked run did not finish."""
    reached: tuple[float, str] = (0.0, "")


_runs = WeakKeyDictionary[Workspace, _Runs]()


def section(workspace: Workspace, here: Outcome) -> None:
    study, runs = workspace.study, _runs.setdefault(workspace, _Runs())
    st.markdown("##### What if the assumptions are wrong?")
    if reason := why_no_what_if(study.model):
        st.caption(text.markdown(reason))
        return
    # Containers of their own, so that the boxes keep their place and focus whatever is shown.
    status, table, amounts, breaking = (st.container(gap="xsmall") for _ in range(4))
    about = what_if_notes.subject(study, here)
    asked = (question_of(study), about and about[:2], what_if_notes.scenarios(study))
    if runs.job and runs.job.subject != asked:
        runs.job.stop()
        runs.job = None
    if about is None:
        with status:
            _offer_policies(workspace)
        return
    if about.role == what_if_notes.SELECTED and here.certified:
        amounts.button(
            "Try the pick instead", on_click=workspace.note, args=(what_if_notes.CHOSEN, None)
        )
    # Read first, or a job that ended in between would look as if it had been stopped.
    is_running = runs.busy
    found = what_if_notes.kept(study, about)
    if found is None or found.changes != asked[-1]:
        with status:
            _get_results(workspace, runs, about, asked, is_running)
    if found:
        summary = found.summary(about.role)
        status.markdown(text.markdown(summary.headline))
        if about.limits != here.answer.limits:
            status.caption("The limits here are those of the decision, not of the sliders.")
        rows = [list(map(_marked, row)) for row in summary.rows]
        table.table(pd.DataFrame(rows[1:], columns=text.distinct(rows[0])), hide_index=True)
        with breaking:
            _breaking_points(found)
            st.caption(text.markdown(f"{summary.terms} {summary.footnote}"))
    with amounts:
        what_if_amounts.boxes(workspace)


def _offer_policies(workspace: Workspace) -> None:
    model, key = workspace.study.model, "what_if_policy"
    st.markdown(
        "Once a policy is picked, it is tried here under more demand, later orders and dearer "
        "stock."
    )
    st.selectbox(
        "Or try this one",
        model.names,
        None,
        key=key,
        placeholder="Choose a policy",
        on_change=lambda: workspace.choose(model.index(st.session_state[key])),
        width=380,
    )


def _get_results(
    workspace: Workspace, runs: _Runs, about: Subject, asked: object, is_running: bool
) -> None:
    study = workspace.study
    start = partial(_start, workspace, runs, about, asked)
    may_start = study.notes.get(SETTLE_UNASKED) is not False and runs.too_slow != question_of(study)
    if runs.job is None and may_start and is_quick(study, about.policy):
        start(unasked=True)
        is_running = True
    if runs.job and is_running:
        progress.watch(runs.job, stop="Stop trying")
        return
    if runs.job and runs.job.error:
        st.error(text.markdown(runs.job.error))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Try the scenarios", on_click=start, kwargs={"unasked": False})
        words = f"This tries {about.role} ({about.policy}) on fresh runs. The study is unchanged."
        st.caption(text.markdown(words), width="stretch")


def _start(workspace: Workspace, runs: _Runs, about: Subject, asked: object, unasked: bool) -> None:
    study, scenarios = workspace.study, what_if_notes.scenarios(workspace.study)
    runs.reached = 0.0, "What if…"

    def work(stopped: Interrupt) -> None:
        due = time.monotonic() + _STILL_SECONDS
        while unasked and not stopped() and (time.monotonic() < due or workspace.busy):
            time.sleep(0.05)

        def interrupt() -> bool:
            worked = time.thread_time() - own_waits().seconds  # Compiling happens only once.
            return stopped() or (unasked and worked > _UNASKED_SECONDS)

        def reached(share: float, words: str) -> None:
            runs.reached = share, f"What if: {words}…"

        found = what_if(
            study, about.policy, about.limits, scenarios, interrupt=interrupt, progress=reached
        )
        if found and not stopped():
            workspace.note(what_if_notes.RESULTS, what_if_notes.results_note(found))
        elif not stopped():
            runs.too_slow = question_of(study)

    runs.hold(Job(work, asked, lambda: runs.reached), wait=0)


def _marked(cell: str) -> str:
    glyph, _, rest = cell.partition(" ")
    if glyph in _COLOURS:
        return f":{_COLOURS[glyph]}[{glyph}]&nbsp;{text.markdown(rest)}"
    return text.markdown(cell)


def _breaking_points(found: WhatIf) -> None:
    if chart := breaking_chart(found):
        st.markdown("**How far each can move before a limit breaks**")
        drawing.show(chart, "what_if_chart", secondary=True)
    if unmoved := found.unmoved_words:
        st.markdown(text.markdown(unmoved))
