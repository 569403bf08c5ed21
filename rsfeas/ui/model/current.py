"""The model that is open: what it is, and its question, which can be edited."""

from dataclasses import replace

import streamlit as st

from rsfeas.core.errors import InputError
from rsfeas.models.base import Simulator
from rsfeas.models.inventory import InventoryModel, InventorySpec
from rsfeas.models.range_model import RangeModel
from rsfeas.ui import actions, revising
from rsfeas.ui.model import inventory, more_runs, opening, pictures, question, uploads
from rsfeas.ui.model.form import remembered, row
from rsfeas.ui.model.question_draft import QuestionDraft
from rsfeas.ui.model.trial import TrialRuns
from rsfeas.ui.workspace import Workspace
from rsfeas.wording import sentences, text
from rsfeas.wording.assumptions import assumptions, in_study_currency

TITLE = "This model"


def headline(model: Simulator) -> str:
    systems = sentences.count(len(model.names), model.noun)
    if model.available is not None:
        return f"You are studying {model.title}: {runs_words(model)}."
    if model.read_only:
        return f"You are reading a saved study of “{model.title}”, with {systems}."
    if isinstance(model, RangeModel) and model.noun == RangeModel.noun:
        settings = sentences.count(len(model.space.settings), ("setting", "settings"))
        return f"You are simulating “{model.title}”, with the ranges of {settings} to search."
    return f"You are simulating “{model.title}”, with {systems} to compare."


def runs_words(model: Simulator) -> str:
    assert model.available is not None
    fewest, most = int(model.available.min()), int(model.available.max())
    runs = (f"{fewest:,} to " if fewest < most else "") + sentences.count(most, ("run", "runs"))
    each = " each" if len(model.names) > 1 else ""
    outputs = sentences.count(len(model.outputs), ("output", "outputs"))
    return f"{sentences.count(len(model.names), model.noun)} with {runs}{each}, and {outputs}"


def show(workspace: Workspace) -> None:
    model = workspace.study.model
    if model.available is not None:
        trial = pictures.table("open", model)
        uploads.notes(getattr(model, "notes", []))
        more_runs.show(workspace)
    elif model.read_only:
        st.markdown("The model itself is not open, so it cannot be tried or asked a new question.")
        return
    elif isinstance(model, InventoryModel):
        left, right = st.columns([2, 3], gap="medium")
        with left:
            _inventory(workspace, in_study_currency(model.spec, workspace.study))
        with right:
            pictures.fitted_demand("open", model.spec)
            trial = pictures.inventory("open", model)
    else:
        left, right = st.columns([2, 3], gap="medium")
        left.markdown(
            "This model is written in Python. To change what it simulates, edit its file and start "
            "rsfeas again. Its question can be changed below."
        )
        with right:
            trial = pictures.python("open", workspace)
        aside = workspace.study.set_aside
        for reason in aside.values():
            left.caption(text.markdown(f"{reason} That output is set aside."))
        trial = replace(trial, outputs={k: v for k, v in trial.outputs.items() if k not in aside})
    if trial.outputs:
        edit_question(workspace, trial)


def edit_question(workspace: Workspace, trial: TrialRuns) -> None:
    study, now = workspace.study, opening.asked(workspace)
    inputs = workspace, now, now.currencies
    draft = remembered("open question", inputs, lambda: QuestionDraft.of(now))
    draft.follow_model(study.model.cost_outputs, study.settings.currency_of("total_cost"))
    asked = question.compose("open:question", draft, trial, study.settings.band)
    is_new = asked and study.is_new_question(
        constraints=asked.constraints, objective=asked.objective
    )
    if is_new and not revising.starts_afresh(study):
        remedy = (
            "Explore will offer a run on fresh random numbers to confirm the answer."
            if study.model.runnable
            else "To confirm the answer, make new runs and load them alone as a new table."
        )
        st.warning(
            f"This keeps the {study.replications:,} replications already made. They have been "
            f"seen, so the guarantee does not cover a new question about them. {remedy}"
        )
    is_changed = asked is not None and (asked, asked.currencies) != (now, now.currencies)
    ready = is_changed and not workspace.is_taken
    if st.button("Ask this question", type="primary", disabled=not ready) and asked:
        revised = opening.revise(asked)
        if asked.constraints and not study.model.runnable:
            actions.run_pass(revised)
        opening.explore()


def _inventory(workspace: Workspace, spec: InventorySpec) -> None:
    lines = list(assumptions(spec).values())
    if spec.policies.current:
        lines.append(f"Your current policy is {spec.policies.current}.")
    st.markdown("\n".join(f"- {text.markdown(line)}" for line in lines))
    try:
        spec = spec.asking(opening.asked(workspace))
    except InputError as error:
        st.caption(text.markdown(f"The model file keeps its earlier question. {error}"))
    with row():
        st.button("Edit this model", on_click=inventory.edit, args=(spec,))
        inventory.download(spec)
