"""Explore's switch that settles the question at the sliders unasked, when that is quick."""

from collections.abc import Hashable
from functools import partial

import streamlit as st

from rsfeas.ui import actions, widgets
from rsfeas.ui.jobs import QUICK_SECONDS
from rsfeas.ui.workspace import SETTLE_UNASKED, UNASKED_SECONDS, Workspace

LABEL = "Settle as I move the limits"
_REST_SECONDS = 0.25
"""How long the sliders must rest first, so that the map is redrawn before anything competes."""
_QUICK_MODEL_SECONDS = UNASKED_SECONDS / 1000
"""What one replication of a quick model takes at most."""


def is_on(workspace: Workspace) -> bool:
    """As the switch was left, or else whether the model is quick."""
    study, each = workspace.study, workspace.seconds_a_replication
    if isinstance(noted := study.notes.get(SETTLE_UNASKED), bool):
        return noted
    return study.model.cheap or (each is not None and each <= _QUICK_MODEL_SECONDS)


def switch(workspace: Workspace) -> None:
    if not _is_offered(workspace):
        return
    words = (
        f"A pass then runs by itself whenever it should take under {UNASKED_SECONDS:g} seconds and "
        "the guarantee covers it. Any other waits for you."
    )
    st.toggle(
        LABEL,
        is_on(workspace),
        help=words,
        **widgets.bound(SETTLE_UNASKED, is_on(workspace), partial(workspace.note, SETTLE_UNASKED)),
    )


def start_soon(workspace: Workspace) -> None:
    """Call it last. Should the page be redrawn first, as for another move, nothing starts."""
    if expected(workspace) is None:
        return
    is_drawing = [True]

    @st.fragment(run_every=_REST_SECONDS)
    def after_a_rest() -> None:
        if is_drawing:
            is_drawing.clear()
            return
        if start(workspace) and workspace.job:
            workspace.job.wait(QUICK_SECONDS)
        st.rerun()

    after_a_rest()


def start(workspace: Workspace) -> bool:
    """Start settling if that is due, and say whether it was."""
    if (more := expected(workspace)) is None:
        return False
    work = actions.pass_work(workspace, unasked=True)
    return workspace.start_once(_question(workspace), "Settling these limits", work, more)


def expected(workspace: Workspace) -> int | None:
    """The forecast of the replications, or None if nothing is to be settled unasked."""
    study, job = workspace.study, workspace.job
    if not (_is_offered(workspace) and is_on(workspace) and workspace.can_run):
        return None
    if (job and job.error) or workspace.was_tried(_question(workspace)):
        return None
    # A pass that the user stopped here, or that could not go on, is theirs to resume.
    if (last := actions.unfinished(workspace)) and (not last.unasked or last.ending != "stopped"):
        return None
    (kind, thresholds), limits, pick = actions.question(workspace), workspace.limits, workspace.pick
    more = int(study.forecast(thresholds, kind).sum())
    is_picking = pick is not None and pick.status == "undecided"
    if not (more or is_picking or actions.is_worth_relaxing(study, limits)):
        return None
    if not study.guarantee(thresholds, picking=pick is not None).covered:
        return None
    if is_picking:
        more += int(study.pick_forecast(limits).sum())
    return more if workspace.is_quick(more) else None


def _is_offered(workspace: Workspace) -> bool:
    """A table's rows are all read by its first pass, and MPB covers no later one."""
    study = workspace.study
    if study.read_only or not study.model.runnable or study.settings.is_mpb:
        return False
    return any(past.ending == "finished" for past in study.passes)


def _question(workspace: Workspace) -> Hashable:
    thresholds = tuple((name, *values) for name, values in workspace.thresholds.items())
    return "sliders", thresholds, workspace.follows_best
