"""Making a model or a question the tab's own, and going on to Explore."""

import time
from typing import Any

import streamlit as st

from rsfeas.models.base import Question, Simulator
from rsfeas.models.range_model import RangeModel
from rsfeas.ui import revising, session
from rsfeas.ui.model.form import keep, kept
from rsfeas.ui.workspace import Workspace

WAY = "model_way"
"""The key of the way in that the page shows."""
_SEED, _LEAVING = "unseen_seed", "leaving_model"
_BLANK_SECONDS = 0.2


def use(model: Simulator, question: Question | None = None, fresh: bool = False) -> Workspace:
    """Open a study of the model's own question, or of this one.

    `fresh` is for a question composed after earlier passes: it gets random numbers not yet seen.
    """
    before = session.workspace()
    before.require_idle()
    if before.study.replications:
        after = before.study.settings.seed + 1
        keep(_SEED, max(after, kept(_SEED, int)))
    settings: dict[str, Any] = {}
    if fresh and (unseen := kept(_SEED, int)):
        settings["seed"] = unseen
    if question:
        settings |= {"constraints": question.constraints, "objective": question.objective}
    session.open_study(session.new_study(model, **settings))
    return _with_limits(question or model.question)


def revise(question: Question) -> Workspace:
    revising.revise(constraints=question.constraints, objective=question.objective)
    return _with_limits(question)


def asked(workspace: Workspace) -> Question:
    """The open study's question, with its sliders as they stand."""
    settings, declared = workspace.study.settings, workspace.study.model.question
    thresholds = {
        name: tuple(pinned or declared.thresholds.get(name, ()))
        for name, pinned in workspace.pinned.items()
    }
    thresholds = {name: values for name, values in thresholds.items() if values}
    return Question(settings.constraints, workspace.limits, thresholds, settings.objective)


def explore() -> None:
    st.session_state[_LEAVING] = True
    st.rerun()


def leave_if_asked() -> None:
    """Streamlit keeps the scroll position, so Explore is reached by way of an empty page.

    Call this just before the container that holds the whole page, whose place it then takes.
    """
    if not st.session_state.pop(_LEAVING, False):
        return
    study = session.workspace().study
    settings, has_ranges = study.settings, isinstance(study.model, RangeModel)
    # With no limits there is nothing to explore, only a choice to make.
    only_chooses = settings.objective and not settings.constraints and not has_ranges
    page = "select" if only_chooses else "explore"
    st.caption(f"Opening {page.title()}…")
    time.sleep(_BLANK_SECONDS)
    st.switch_page(f"pages/{page}.py")


def _with_limits(question: Question) -> Workspace:
    workspace = session.workspace()
    if question.limits:
        workspace.set_limits(question.limits)
    declared = workspace.study.model.question.thresholds
    for name in question.constraints:
        # Explore already offers the model's own thresholds. Others are there to be compared.
        thresholds = list(question.thresholds.get(name, ()))
        if thresholds != list(declared.get(name, ())) or workspace.pinned[name]:
            workspace.set_pinned(name, thresholds)
    return workspace
