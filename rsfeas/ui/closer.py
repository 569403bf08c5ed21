"""A pick's close calls, and the closer look that settles them: on request, or unasked if quick."""

from functools import partial

import streamlit as st

from rsfeas.planning.recommendation import steady_estimates
from rsfeas.sampling.sampler import Interrupt
from rsfeas.selection.pick import Pick
from rsfeas.study.progress import duration_words
from rsfeas.ui import actions, budgets, progress
from rsfeas.ui.jobs import Work
from rsfeas.ui.workspace import Workspace
from rsfeas.wording import sentences, text

_QUICK_SECONDS = 5.0
_LABEL = "Looking closer"


def show(workspace: Workspace, pick: Pick | None, limits: dict[str, float] | None = None) -> None:
    """`limits` are the pick's, if not the sliders'."""
    if pick is None:
        return
    study, limits = workspace.study, limits or workspace.limits
    settings, objective = study.settings, study.settings.objective
    assert objective is not None
    looked_at, before = workspace.before_closer
    if pick.narrow and looked_at == limits:
        st.caption(text.markdown(_change_words(pick, before)))
    if not pick.close_calls:
        return
    details = "\n\n".join(map(text.markdown, sentences.close_call_details(pick, settings, limits)))
    st.markdown(text.markdown(sentences.close_call_words(pick, objective)), help=details)
    if pick.narrow:
        return
    if reason := settings.why_no_closer_look:
        st.caption(text.markdown(reason))
    elif not workspace.busy:
        more = study.closer_forecast(limits)
        with st.container(horizontal=True, vertical_alignment="center"):
            if study.model.runnable:
                actions.button("Look closer", partial(_look, pick=pick, limits=limits), workspace)
            st.caption(text.markdown(_forecast_words(workspace, more)), width="stretch")
        if study.model.runnable and study.replications + more > study.budget:
            budgets.warn(workspace, "That is past the budget.", more, key="budget_to_look_closer")


def start_if_due(workspace: Workspace, pick: Pick | None) -> None:
    """Call it last, so that the first answer is on screen before a closer look competes."""
    if workspace.closer_due is None or not workspace.can_run:
        return
    due, workspace.closer_due = workspace.closer_due, None
    study, limits = workspace.study, workspace.limits
    if not (pick and pick.close_calls and not pick.narrow and due == limits):
        return
    # A centred band also narrows on its lenient side, which could take the pick away.
    if study.settings.why_no_closer_look or study.settings.band != "safe":
        return
    question, more = ("closer", *limits.items()), study.closer_forecast(limits)
    if study.model.runnable and workspace.start_once(
        question, _LABEL, _work(workspace, pick, limits), more, _QUICK_SECONDS
    ):
        assert workspace.job is not None
        progress.watch(workspace.job)


def _change_words(pick: Pick, before: object) -> str:
    if pick.best == before:
        return "A closer look left this answer as it was."
    if before is None:
        return "At first nothing could be cleared. A closer look changed that."
    return f"A closer look changed the pick, which at first was {before}."


def _forecast_words(workspace: Workspace, more: int) -> str:
    study, each = workspace.study, workspace.seconds_a_replication
    cost = f"about {sentences.roughly(more)} more replications" if more else "no more replications"
    if more and each and not study.model.cheap:
        cost += f", or {duration_words(more * each)}"
    return f"A closer look narrows the margins under the same guarantee. It should take {cost}."


def _look(workspace: Workspace, pick: Pick, limits: dict[str, float]) -> None:
    more = workspace.study.closer_forecast(limits)
    workspace.start(_LABEL, _work(workspace, pick, limits), more)


def _work(workspace: Workspace, pick: Pick, limits: dict[str, float]) -> Work:
    study = workspace.study

    def work(interrupt: Interrupt) -> None:
        workspace.before_closer = limits, pick.best
        if study.look_closer(limits, interrupt=interrupt).ending == "finished":
            steady_estimates(study, limits, interrupt)

    return work
